"""All between the projections of a gated delta-rule layer."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array
from ..ir._ir import LARGEST_F32, Function, attributes, clause
from ..ir._tensor import Tensor
from ._sequences import Sequences


@dataclasses.dataclass
class GatedDeltaLayer(Arguments):
    qkv: Tensor
    z: Tensor
    a: Tensor
    b: Tensor
    conv_weight: Tensor
    A_log: Tensor
    dt_bias: Tensor
    norm_weight: Tensor
    cu_seqlens: Tensor | None
    state_indices: Tensor | None
    has_initial_state: Tensor | None
    out: Output
    conv_state: Output
    state: Output
    pad_index: int
    eps: float
    key_size: int | None

    @property
    def sequences(self) -> Sequences:
        return Sequences(self.cu_seqlens, self.state_indices, self.has_initial_state, self.pad_index)

    def is_resizable(self) -> bool:
        return True

    def outputs(self) -> dict[str, Shape]:
        if not 0 <= self.eps <= LARGEST_F32:
            raise ValueError(f"eps is {self.eps}; it must be finite and at least 0")
        self.sequences.check()
        self.z.require_shape("T", "Hv", "V")
        if self.state:
            self.state.require_shape("N", "Hv", "V", "K")
        shapes = {"out": Shape(self.z.shape, self.qkv.dtype)}
        return shapes | {x.name: Shape(x.shape, x.dtype) for x in filter(None, (self.conv_state, self.state))}

    def check_values(self, arrays: Mapping[str, Array]) -> None:
        self.sequences.check_values(arrays, self.qkv, (self.conv_state, self.state))

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        function, sequences = Function("gated_delta_layer"), self.sequences
        key_size = (self.state or self.z).shape[-1] if self.key_size is None else self.key_size
        function.op(
            "kernel.gated_delta_layer",
            clause(
                "ins",
                *(function.tensor(x, [0]) for x in (self.qkv, self.z)),
                *(function.tensor(x, [0], wide=False) for x in (self.a, self.b)),
            ),
            clause(
                "weights",
                function.tensor(self.conv_weight),
                *(function.tensor(x, wide=False) for x in (self.A_log, self.dt_bias)),
                function.tensor(self.norm_weight),
            ),
            *sequences.clauses(function),
            clause("outs", function.tensor(outputs["out"], [0])),
            *(sequences.state_clause(function, name, outputs.get(name)) for name in ("conv_state", "state")),
            attributes(key_size=int(key_size), eps=float(self.eps), pad_index=sequences.padding),
        )
        yield function


_gated_delta_layer = define("gated_delta_layer", GatedDeltaLayer)


def gated_delta_layer(
    qkv: Array,
    z: Array,
    a: Array,
    b: Array,
    conv_weight: Array,
    A_log: Array,
    dt_bias: Array,
    norm_weight: Array,
    *,
    conv_state: Array | None = None,
    state: Array | None = None,
    cu_seqlens: Array | None = None,
    state_indices: Array | None = None,
    has_initial_state: Array | None = None,
    pad_index: int = -1,
    eps: float = 1e-6,
    key_size: int | None = None,
    out: Array | None = None,
) -> Array:
    """`causal_conv1d` with SiLU, the delta rule with l2norm, and `rms_norm` with a gate, as in Qwen3.5.

    Views of a projection's output are read in place. The result is `[T, Hv, V]`, of `qkv`'s type.

    Args:
        qkv: `[T, 2 * Hk * K + Hv * V]` in f16 or bf16: all heads of q, then of k, then of v. Hk divides Hv,
            and K and V are multiples of 32 up to 256.
        z: `[T, Hv, V]`. The norm is multiplied by `silu(z)`.
        a: `[T, Hv]`, the raw gate: `ln alpha = -exp(A_log) * softplus(a + dt_bias)`.
        b: `[T, Hv]`, the logit of beta.
        conv_weight: `[2 * Hk * K + Hv * V, W]`. W is from 2 to 4.
        A_log: `[Hv]`.
        dt_bias: `[Hv]`.
        norm_weight: `[V]`.
        conv_state: As for `causal_conv1d`. It is updated in place.
        state: `[N, Hv, V, K]` in f32, bf16 or f16. It is updated in place. None means zero.
        cu_seqlens: `[N + 1]`, where each sequence starts. None means one sequence.
        state_indices: `[N]`, each sequence's slot in both states, which are then pools.
            -1 is padding, which touches no state and gives zeros.
        has_initial_state: `[N]` bool. False starts that sequence from zeros.
        pad_index: A slot number that means the same as -1, such as vLLM's 0.
        eps: The norm's.
        key_size: K. None means `state`'s last extent, or with no state V.
        out: `[T, Hv, V]`, to write to.
    """
    inputs = (qkv, z, a, b, conv_weight, A_log, dt_bias, norm_weight, cu_seqlens, state_indices, has_initial_state)
    return _gated_delta_layer((*inputs, out, conv_state, state), (pad_index, eps, key_size))[0]
