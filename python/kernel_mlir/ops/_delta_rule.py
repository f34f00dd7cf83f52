"""The gated delta rule."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..dispatch._op import Arguments, Output, Shape
from ..dispatch._torch import define
from ..frameworks._frameworks import Array
from ..ir._ir import LARGEST_F32, Config, Function, attributes, clause, tile_attribute
from ..ir._tensor import F32, Tensor, compact_strides
from . import _flashinfer_keywords
from ._delta_rule_checks import Checks

_GATES = ("linear", "log", "raw")


@dataclasses.dataclass
class DeltaRule(Arguments):
    q: Tensor
    k: Tensor
    v: Tensor
    g: Tensor | None
    beta: Tensor | None
    A_log: Tensor | None
    dt_bias: Tensor | None
    initial_state: Tensor | None
    has_initial_state: Tensor | None
    cu_seqlens: Tensor | None
    state_indices: Tensor | None
    checkpoint_cu_starts: Tensor | None
    num_accepted_tokens: Tensor | None
    output_state_indices: Tensor | None
    checkpoint_state_indices: Tensor | None
    output: Output
    output_state: Output
    state_checkpoints: Output
    scale: float | None
    output_final_state: bool
    use_qk_l2norm_in_kernel: bool
    checkpoint_every_n_tokens: int
    use_cp: bool
    gate: str
    beta_sigmoid: bool
    batch_invariant: bool
    config: str | None
    pad_index: int
    lower_bound: float | None

    def outputs(self) -> dict[str, Shape]:
        if self.gate not in _GATES:
            raise ValueError(f"gate is {self.gate!r}; it must be one of {', '.join(_GATES)}")
        if not -(2**63) <= self.pad_index < 2**63:
            raise ValueError(f"pad_index is {self.pad_index}; it must fit 64 bits")
        if self.lower_bound is not None and not -LARGEST_F32 <= self.lower_bound <= 0:
            raise ValueError(f"lower_bound is {self.lower_bound}; it must be finite and at most 0")
        # In the IR, bool and int8 are one type.
        if self.has_initial_state:
            self.has_initial_state.require_type(["bool"])
        states = self._states()
        shapes = {"output": Shape((self.q.with_rank(3).shape[0], *states[1:3]), self.q.dtype)}
        if self.output_final_state and not self.output_state:
            if self.state_indices:
                raise ValueError("output_state must be given for a final state, since state_indices is")
            # `torch.export` assumes that a computed extent is not 1, so an operand's own count of sequences is better.
            counted = self.initial_state or self.has_initial_state
            sequences = counted.shape[0] if counted and counted.rank else states[0]
            shapes["output_state"] = Shape((sequences, *states[1:]), F32)
        given = filter(None, (self.output_state, self.state_checkpoints))
        return shapes | {x.name: Shape(x.shape, x.dtype) for x in given}

    def _states(self) -> tuple[int, int, int, int]:
        """`[N, H, V, K]`."""
        q, k, v = (x.with_rank(3).shape for x in (self.q, self.k, self.v))
        sequences = self.cu_seqlens.with_rank(1).shape[0] - 1 if self.cu_seqlens else 1
        return sequences, q[1] if k[1] == v[1] else v[1], v[2], k[2]

    def for_verifier(self) -> Arguments:
        if self.initial_state or not self.has_initial_state:
            return self
        states = tuple(max(extent, 0) for extent in self._states())
        return dataclasses.replace(self, initial_state=Tensor("initial_state", F32, states, compact_strides(states)))

    def is_resizable(self) -> bool:
        return True

    def words(self) -> Mapping[str, str]:
        return {
            "a_log": "A_log",
            "gate = raw": "gate='raw'",
            "checkpoints": "state_checkpoints",
            "checkpoint_starts": "checkpoint_cu_starts",
            "checkpoint_every": "checkpoint_every_n_tokens",
            "accepted_tokens": "num_accepted_tokens",
            "final_indices": "output_state_indices",
            "final_state": "output_state",
            "checkpoint_indices": "checkpoint_state_indices",
        }

    def functions(self, outputs: Mapping[str, Tensor]) -> Iterator[Function]:
        function = Function("delta_rule")
        by_token = [0]
        by_sequence = [0] if self.cu_seqlens else []
        by_slot = [0] if self.state_indices else by_sequence
        by_step = [1] if self.num_accepted_tokens else []

        def wide(keyword: str, tensor: Tensor | None, dynamic: Sequence[int]) -> str:
            return clause(keyword, function.tensor(tensor, dynamic)) if tensor else ""

        def small(keyword: str, tensor: Tensor | None, dynamic: Sequence[int] = ()) -> str:
            return clause(keyword, function.tensor(tensor, dynamic, wide=False)) if tensor else ""

        function.op(
            "kernel.delta_rule",
            clause("ins", *(function.tensor(x, by_token) for x in (self.q, self.k, self.v))),
            f"gate = {self.gate}" if self.g or self.gate == "raw" else "",
            (wide if self.g and self.g.rank == 3 else small)("g", self.g, by_token),
            small("beta", self.beta, by_token),
            small("a_log", self.A_log),
            small("dt_bias", self.dt_bias),
            wide("initial_state", self.initial_state, by_slot),
            small("has_initial_state", self.initial_state and self.has_initial_state, by_sequence),
            small("cu_seqlens", self.cu_seqlens, by_sequence),
            small("state_indices", self.state_indices, by_sequence + by_step),
            small("checkpoint_starts", self.checkpoint_cu_starts, by_sequence),
            f"scale({function.scalar('scale', self.scale or max(self._states()[3], 1) ** -0.5)})",
            small("accepted_tokens", self.num_accepted_tokens, by_sequence),
            small("final_indices", self.output_state_indices, by_sequence),
            small("checkpoint_indices", self.checkpoint_state_indices, [0]),
            wide("outs", outputs["output"], by_token),
            wide("final_state", outputs.get("output_state"), by_slot),
            wide("checkpoints", self.state_checkpoints, [0]),
            attributes(
                self.config,
                l2norm=bool(self.use_qk_l2norm_in_kernel),
                beta_sigmoid=bool(self.beta_sigmoid),
                checkpoint_every=int(self.checkpoint_every_n_tokens) or None,
                batch_invariant=bool(self.batch_invariant),
                no_split=not self.use_cp,
                keep_empty=bool(self.output_state and not self.initial_state),
                pad_index=int(self.pad_index) if self.state_indices and self.pad_index != -1 else None,
                lower_bound=None if self.lower_bound is None else float(self.lower_bound),
            ),
        )
        yield function

    def check_values(self, arrays: Mapping[str, Array]) -> None:
        checks = Checks((x for x in vars(self).values() if isinstance(x, Tensor)), arrays, self.pad_index)
        checks.slots()
        checks.checkpoints(self.checkpoint_every_n_tokens)
        if self.gate == "linear":
            checks.linear_gate()


# Exported programs hold an op's arguments by position, so calls with the later ones are an op of their own.
_LATER = dict.fromkeys(("num_accepted_tokens", "output_state_indices", "checkpoint_state_indices", "lower_bound"))
_delta_rule = define("delta_rule", DeltaRule, pad_index=-1, **_LATER)
_indexed_delta_rule = define("indexed_delta_rule", DeltaRule)


def chunk_gated_delta_rule(
    q: Array,
    k: Array,
    v: Array,
    g: Array | None = None,
    beta: Array | None = None,
    scale: float | None = None,
    initial_state: Array | None = None,
    output_final_state: bool = False,
    cu_seqlens: Array | None = None,
    use_qk_l2norm_in_kernel: bool = False,
    output: Array | None = None,
    output_state: Array | None = None,
    state_checkpoints: Array | None = None,
    checkpoint_cu_starts: Array | None = None,
    checkpoint_every_n_tokens: int = 0,
    use_cp: bool | str = "auto",
    state_indices: Array | None = None,
    *,
    gate: str = "linear",
    A_log: Array | None = None,
    dt_bias: Array | None = None,
    beta_sigmoid: bool = False,
    has_initial_state: Array | None = None,
    batch_invariant: bool = False,
    config: Config = None,
    num_accepted_tokens: Array | None = None,
    output_state_indices: Array | None = None,
    checkpoint_state_indices: Array | None = None,
    pad_index: int = -1,
    lower_bound: float | None = None,
    **flashinfer: Any,
) -> Array | tuple[Array, Array]:
    """The gated delta rule over packed sequences, with FlashInfer's signature.

    For each sequence and head, with a state `S` of shape `[V, K]`:
    `S = alpha * S;  S += beta * outer(v - S @ k, k);  o = scale * S @ q`.

    Args:
        q: `[T, Hq, K]` in f16 or bf16. K and V are multiples of 32 up to 256.
        k: `[T, Hk, K]`. Either `Hk = Hv` divides `Hq`, or `Hq = Hk` divides `Hv`.
        v: `[T, Hv, V]`. There are `H = max(Hq, Hv)` heads.
        g: `[T, H]`, or `[T, H, K]` for a gate for each key column, read as `gate` says. None means no decay.
        beta: `[T, H]` in [0, 2]. None means 1.
        scale: None or 0 means `K ** -0.5`.
        initial_state: `[N, H, V, K]` in f32, bf16 or f16. None means zero.
        output_final_state: Whether to return `(output, state)`, not only the output.
        cu_seqlens: `[N + 1]`, where each sequence starts. None means one sequence.
        use_qk_l2norm_in_kernel: Normalise `q` and `k` first.
        output: `[T, H, V]`, to write to.
        output_state: Where final states go. It may be `initial_state`.
        state_checkpoints: `[C, H, V, K]`, for the state after every so many tokens.
        checkpoint_cu_starts: `[N + 1]`, each sequence's first checkpoint row.
        checkpoint_every_n_tokens: A multiple of 64, or 0 for no checkpoints.
        use_cp: Whether one sequence may be split across blocks.
        state_indices: `[N]`, each sequence's slot in the states, or -1 for padding.
            With `num_accepted_tokens`, it is `[N, steps]`.
        gate: `linear`: `g` is alpha. `log`: its logarithm. `raw`:
            `ln alpha = -exp(A_log) * softplus(g + dt_bias)`.
        A_log: `[H]`, for the raw gate.
        dt_bias: `[H]`, for the raw gate, or `[H, K]` with a gate for each key column.
        beta_sigmoid: Apply a sigmoid to `beta` first.
        has_initial_state: `[N]` bool. False starts that sequence from zero.
        batch_invariant: A sequence's bits do not depend on the rest of the batch.
        config: The fields of `#kernel.delta_tile`, or a string of the op's attributes.
        num_accepted_tokens: `[N]`, for speculation. Sequence `n` starts from slot
            `state_indices[n, accepted - 1]`, and its state after token `t` goes to slot `[n, t]`.
        output_state_indices: `[N]`, each sequence's slot in `output_state`, where that is not the
            one it starts from. Then -1 starts from zero, or writes no state.
        checkpoint_state_indices: A table of rows of `state_checkpoints`, whose entries
            `checkpoint_cu_starts` then counts. -1 skips a checkpoint. With `state_indices`,
            `state_checkpoints` may then be `output_state`.
        pad_index: A slot number that means the same as -1, such as vLLM's 0.
        lower_bound: Makes the raw gate `ln alpha = lower_bound * sigmoid(exp(A_log) * (g + dt_bias))`.
        flashinfer: FlashInfer's later keywords. `gate_domain`, `use_gate_in_kernel` and
            `beta_is_logit` are honoured, hints are ignored, and the others are refused.
    """
    if flashinfer:
        gate, beta_sigmoid = _flashinfer_keywords.gates_of(flashinfer, gate, beta_sigmoid)
    if use_cp not in ("auto", True, False):
        raise ValueError(f"use_cp is {use_cp!r}; it must be 'auto', True or False")
    inputs = (q, k, v, g, beta, A_log, dt_bias, initial_state, has_initial_state, cu_seqlens, state_indices)
    flags = (output_final_state, use_qk_l2norm_in_kernel, checkpoint_every_n_tokens, bool(use_cp))
    tile = None if config is None else tile_attribute(config, "delta_tile")
    # An op's outputs may not overlap. Left out, the checkpoints' pool is that of the states.
    if state_checkpoints is output_state and checkpoint_state_indices is not None and state_indices is not None:
        state_checkpoints = None
    outputs, settings = (
        (output, output_state, state_checkpoints),
        (scale, *flags, gate, beta_sigmoid, batch_invariant, tile),
    )
    has_no_tables = num_accepted_tokens is None and output_state_indices is None and checkpoint_state_indices is None
    if has_no_tables and lower_bound is None and type(pad_index) is int and pad_index == -1:
        result, state, _ = _delta_rule((*inputs, checkpoint_cu_starts, *outputs), settings)
    else:
        tables = (num_accepted_tokens, output_state_indices, checkpoint_state_indices)
        result, state, _ = _indexed_delta_rule(
            (*inputs, checkpoint_cu_starts, *tables, *outputs), (*settings, pad_index, lower_bound)
        )
    return (result, state) if output_final_state else result
