"""The options of a launch, under Triton's names."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

_WARPS_ON_AN_SM = {75: 32, 80: 64, 86: 48, 89: 48, 90: 64}
_MOST_BLOCKS_ON_AN_SM = 16


class Settings(NamedTuple):
    num_warps: int = 4
    num_stages: int = 3
    num_ctas: int = 1
    maxnreg: int | None = None
    launch_pdl: bool = False
    enable_fp_fusion: bool = True
    debug: bool = False

    def check(self) -> None:
        for name, allowed, said in (
            ("num_warps", (1, 2, 4, 8, 16, 32), "a power of two from 1 to 32"),
            ("num_stages", range(33), "from 0 to 32"),
            ("num_ctas", (1,), "1, since a program is one block here"),
            ("maxnreg", range(16, 257), "from 16 to 256"),
            *((flag, (False, True), "True or False") for flag in ("launch_pdl", "enable_fp_fusion", "debug")),
        ):
            value = getattr(self, name)
            if value is None and name == "maxnreg":
                continue
            if not isinstance(value, int):
                kind = "a bool" if isinstance(self._field_defaults[name], bool) else "an int"
                raise TypeError(f"{name} has type {type(value).__name__}; it must be {kind}")
            if value not in allowed:
                raise ValueError(f"{name} is {value}; it must be {said}")

    def blocks(self, capability: int) -> int:
        """How many must fit on an SM: as many as would with `maxnreg` registers a thread. 0 leaves it to ptxas."""
        if self.maxnreg is None:
            return 0
        warps = min(_WARPS_ON_AN_SM[capability], 4 * (64 // -(-self.maxnreg // 8)))
        return max(1, min(_MOST_BLOCKS_ON_AN_SM, warps // self.num_warps))


DEFAULTS = Settings()


def among(keywords: Mapping[str, Any], parameters: Collection[str]) -> Settings:
    """Kernels take the first two as parameters as well. Another name that a parameter has is only that parameter."""
    names = [name for name in keywords if name not in parameters or name in ("num_warps", "num_stages")]
    return Settings(**{name: keywords[name] for name in names}) if names else DEFAULTS
