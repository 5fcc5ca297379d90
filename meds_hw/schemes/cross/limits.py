"""What CROSS's engine can be built for."""

from meds_hw.schemes.cross.sets import STANDARD_SETS, CrossConfig, CrossSet

STORE_ENTRIES = {2: 1024, 3: 8192}
"""By parallelism, the most entries that a core spends on keeping a signer's rounds."""


def check_limits(config: CrossConfig) -> None:
    """No set may be larger in any way than all standard sets of its problem."""
    for params in config.sets:
        standard = [_extents(each) for each in STANDARD_SETS if each.problem == params.problem]
        for name, extent in _extents(params).items():
            if extent > (limit := max(each[name] for each in standard)):
                raise ValueError(
                    f"the core cannot be built for {params.name}:"
                    f" {name} must be at most {limit} for {params.problem}"
                )


def _extents(params: CrossSet) -> dict[str, int]:
    return {
        "n": params.n,
        "k": params.k,
        "n − k": params.n - params.k,
        "m": params.m,
        "n − m": params.n - params.m,
        "t": params.t,
        "window": params.window,
        "matrix_window": params.matrix_window,
        "a signature's length": params.signature_bytes,
    }
