"""What SDitH's engine can be built for."""

from meds_hw.schemes.sdith.sets import STANDARD_SETS, SdithConfig

LARGEST = {
    name: max(getattr(params, name) for params in STANDARD_SETS)
    for name in ("m", "k", "w", "t", "tau")
}
"""No parameter of a custom set may exceed that of the largest standard one."""


def check_limits(config: SdithConfig) -> None:
    for params in config.sets:
        if params.tau < 2:  # Each of two hash cores opens at least one repetition.
            raise ValueError(f"the core cannot be built for {params.name}: tau must be at least 2")
        for name, most in LARGEST.items():
            if getattr(params, name) > most:
                raise ValueError(
                    f"the core cannot be built for {params.name}: {name} must be at most {most}"
                )
