"""Which kernels `KERNEL_MLIR_REPLACE` asks for, given what has been measured."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..support import _settings

VARIABLE = "KERNEL_MLIR_REPLACE"


class Kernel(NamedTuple):
    part: str
    """Its name in the setting."""
    doubt: str | None
    """Why `all` leaves it out. None where it is measured to be the faster."""


# From docs/performance.md. A new measurement changes a row here, and its row in docs/engines.md.
MEASURED_TARGET = "sm_90a"
KERNELS = {
    "prefill": Kernel("delta_rule", None),
    "decode": Kernel("delta_rule", "not measured"),
    "speculation": Kernel("delta_rule", "not measured"),
    "gated norm": Kernel("delta_rule", "not measured"),
    "convolution": Kernel("delta_rule", "not measured"),
    "experts": Kernel("experts", "not measured"),
    "activation": Kernel("activation", None),
    "gemm": Kernel("gemm", "measured level with cuBLAS"),
}
PARTS = tuple(dict.fromkeys(kernel.part for kernel in KERNELS.values()))


class Choice(NamedTuple):
    """Each kernel is in one of these, with the reason."""

    replaced: dict[str, str]
    kept: dict[str, str]

    def __str__(self) -> str:
        return f"replaced {_listed(self.replaced)}; kept {_listed(self.kept)}"


def _listed(reasons: Mapping[str, str]) -> str:
    groups: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        groups.setdefault(reason, []).append(name)
    return ", ".join(f"{' + '.join(names)} ({reason})" for reason, names in groups.items()) or "nothing"


def requested() -> list[str]:
    names = _settings.words(VARIABLE)
    for name in names:
        if name not in ("all", *PARTS):
            raise ValueError(f"{VARIABLE} has {name!r}; it must be all, or a list out of {', '.join(PARTS)}")
    return names


def choose(names: Sequence[str], target: str, impossible: Mapping[str, str]) -> Choice:
    """`impossible` has the kernels that this engine cannot take, and why."""
    choice = Choice({}, {})
    for name, (part, doubt) in KERNELS.items():
        if target != MEASURED_TARGET:
            doubt = f"not measured on {target}"
        if part not in names and "all" not in names:
            choice.kept[name] = "not asked for"
        elif name in impossible:
            choice.kept[name] = impossible[name]
        elif doubt is None:
            choice.replaced[name] = "measured faster"
        elif part in names:
            choice.replaced[name] = f"named, though {doubt}"
        else:
            choice.kept[name] = doubt
    return choice
