"""The short causal convolution before a delta rule."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array
from ..ir._ir import Function, Region, attributes, clause
from ..ir._tensor import Tensor
from ._gating import activate, check_activation
from ._sequences import Sequences


@dataclasses.dataclass
class CausalConv(Arguments):
    x: Tensor
    weight: Tensor
    bias: Tensor | None
    cu_seqlens: Tensor | None
    state_indices: Tensor | None
    has_initial_state: Tensor | None
    out: Output
    conv_state: Output
    activation: str | None
    pad_index: int

    @property
    def sequences(self) -> Sequences:
        return Sequences(self.cu_seqlens, self.state_indices, self.has_initial_state, self.pad_index)

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        if self.activation is not None:
            check_activation(self.activation)
        self.sequences.check()
        self.x.require_shape("T", "C")
        shapes = {"out": Shape(self.x.shape, self.x.dtype)}
        return shapes | {x.name: Shape(x.shape, x.dtype) for x in filter(None, [self.conv_state])}

    def check_values(self, arrays: Mapping[str, Array]) -> None:
        self.sequences.check_values(arrays, self.x, [self.conv_state])

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        function, region, sequences = Function("causal_conv1d"), Region(), self.sequences
        total = region.argument("sum")
        function.op(
            "kernel.causal_conv1d",
            clause("ins", function.tensor(self.x, [0]), function.tensor(self.weight)),
            clause("bias", function.tensor(self.bias) if self.bias else None),
            *sequences.clauses(function),
            clause("outs", function.tensor(outputs["out"], [0])),
            sequences.state_clause(function, "conv_state", outputs.get("conv_state")),
            attributes(pad_index=sequences.padding),
            region.text("activation", activate(region, self.activation, total)) if self.activation else "",
        )
        yield function


_causal_conv1d = define("causal_conv1d", CausalConv)


def causal_conv1d(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    activation: str | None = "silu",
    *,
    cu_seqlens: Array | None = None,
    conv_state: Array | None = None,
    state_indices: Array | None = None,
    has_initial_state: Array | None = None,
    pad_index: int = -1,
    out: Array | None = None,
) -> Array:
    """`activation(bias[c] + sum(weight[c, j] * x[t - (W - 1) + j, c]))` over packed sequences, in f32.

    Args:
        x: `[T, C]` in f16, bf16 or f32.
        weight: `[C, W]`, in any of those types. W is from 2 to 4.
        bias: `[C]`.
        activation: `silu`, `gelu`, `gelu_tanh`, `relu` or None.
        cu_seqlens: `[N + 1]`, where each sequence starts. None means one sequence.
        conv_state: `[N, C, W - 1]` with any strides: each sequence's last inputs, oldest first.
            It is updated in place. None means zeros.
        state_indices: `[N]`, each sequence's slot in `conv_state`, which is then a pool `[P, C, W - 1]`.
            -1 is padding, which touches no state and gives zeros.
        has_initial_state: `[N]` bool. False starts that sequence from zeros.
        pad_index: A slot number that means the same as -1, such as vLLM's 0.
        out: Of `x`'s shape and type. It may not overlap `x`.
    """
    arrays = (x, weight, bias, cu_seqlens, state_indices, has_initial_state, out, conv_state)
    return _causal_conv1d(arrays, (activation, pad_index))[0]
