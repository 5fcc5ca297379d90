"""What HQC's engine can be built for."""

from meds_hw.schemes.hqc.sets import HqcConfig, HqcSet

WIDE_FROM_LANES = 12
"""With so many lanes, the products are quick enough for all else to be worth doubling."""

MAX_N = 60_999
MAX_WEIGHT = 255
"""Any code word has at least 1,280 bits, so a weight is below a fifth of n."""


def check_limits(config: HqcConfig) -> None:
    for params in config.sets:
        _check_set(params)


def _check_set(params: HqcSet) -> None:
    weights = params.w, params.w_r
    for holds, reason in [
        (params.k in (8, 16, 24, 32), "k must be 8, 16, 24 or 32"),
        (params.copies <= 7, "copies must be 1, 3, 5 or 7"),
        (params.n <= MAX_N, f"n must be at most {MAX_N}"),
        (
            1 <= params.n % 64 <= 56,
            "n mod 64 must be from 1 to 56",
        ),
        (
            all(2 <= weight <= MAX_WEIGHT for weight in weights),
            f"w and w_r must be from 2 to {MAX_WEIGHT}",
        ),
    ]:
        if not holds:
            raise ValueError(f"the core cannot be built for {params.name}: {reason}")
