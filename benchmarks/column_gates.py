"""Kimi's delta attention: raw gates for each key column, with a lower bound, l2norm and both states."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import torch
from torch import Tensor

from .delta_rule import l2norm
from .harness import Case, Contender
from .peers import optional

SIZE, LOWER_BOUND = 128, -5.0
FLAGS = ("output_final_state", "use_qk_l2norm_in_kernel", "use_gate_in_kernel", "use_beta_sigmoid_in_kernel")


def make_inputs(heads: int, sequences: int, length: int) -> SimpleNamespace:
    q, k, v, g = torch.randn(4, sequences, length, heads, SIZE, dtype=torch.bfloat16)
    return SimpleNamespace(
        operands=(q, k, v, g, torch.randn(sequences, length, heads, dtype=torch.bfloat16)),
        a_log=torch.randn(heads) / 2,
        dt_bias=torch.randn(heads * SIZE) - 4,
        state=torch.randn(sequences, heads, SIZE, SIZE),
        cu_seqlens=torch.arange(sequences + 1, dtype=torch.int32) * length,
    )


def expected(x: SimpleNamespace) -> list[Tensor]:
    q, k, v, g, beta = (each.double() for each in x.operands)
    alpha = torch.exp(LOWER_BOUND * torch.sigmoid(x.a_log.exp()[:, None] * (g + x.dt_bias.view(-1, SIZE))))
    q, k, v, beta = SIZE**-0.5 * l2norm(q)[..., None], l2norm(k)[..., None], v[..., None], beta.sigmoid()
    state, outputs = x.state.double(), []
    for t in range(q.shape[1]):
        state = state * alpha[:, t, :, None]
        state = state + beta[:, t, :, None, None] * (v[:, t] - state @ k[:, t]) * k[:, t].mT
        outputs.append((state @ q[:, t])[..., 0])
    return [torch.stack(outputs, 1).flatten(0, 1), state]


def ours(x: SimpleNamespace, config: Any) -> Any:
    gates = {"gate": "raw", "A_log": x.a_log, "dt_bias": x.dt_bias.view(-1, SIZE), "lower_bound": LOWER_BOUND}
    packed = (each.flatten(0, 1) for each in x.operands)
    return km.chunk_gated_delta_rule(
        *packed, None, x.state, True, x.cu_seqlens, True, **gates, beta_sigmoid=True, config=config
    )


def by_flashkda(x: SimpleNamespace) -> list[Tensor]:
    """As vLLM calls it."""
    q, k, v, g, beta = (each.flatten(0, 1)[None] for each in x.operands)
    library, out, final = torch.ops._flashkda_C, torch.empty_like(v), torch.empty_like(x.state)
    workspace = q.new_empty(library.get_workspace_size(*q.shape[1:3], len(x.state)), dtype=torch.uint8)
    gates = (x.a_log, x.dt_bias.view(-1, SIZE), LOWER_BOUND)
    states = {"cu_seqlens": x.cu_seqlens, "initial_state": x.state, "final_state": final}
    library.fwd(q, k, v, g, beta, SIZE**-0.5, out, workspace, *gates, **states)
    return [out[0], final]


def peers(length: int) -> dict[str, Contender]:
    fla = optional("fla.ops.kda")

    def call(x: SimpleNamespace) -> Any:
        given = {"A_log": x.a_log, "dt_bias": x.dt_bias, "lower_bound": LOWER_BOUND, "initial_state": x.state}
        given |= dict.fromkeys([*FLAGS, "state_v_first"], True)
        if length == 1:
            return fla.fused_recurrent_kda(*x.operands, **given)
        return fla.chunk_kda(*x.operands, **given, safe_gate=True)

    contender = Contender(call, lambda result: [result[0].flatten(0, 1), result[1]])
    found = {"flash-linear-attention": contender} if fla else {}
    if length > 1 and optional("vllm._flashkda_C"):
        found["FlashKDA"] = Contender(by_flashkda, list, compiles=False)
    return found


def case(shape: tuple[int, ...]) -> Case:
    heads, sequences, length = shape
    return Case(
        group="column gates, decode" if length == 1 else "column gates",
        name=f"{heads} heads {sequences}x{length}",
        make_inputs=lambda: make_inputs(*shape),
        expected=expected,
        tolerance=1e-2,
        ours=ours,
        outputs=list,
        peers=lambda: peers(length),
        bytes_moved=sequences * heads * SIZE * (10 * length + 8 * SIZE),
        compiles_with=f"column gates {heads}",
        times_memory_limit=True,
    )


def cases(seed: int) -> list[Case]:
    return [case((heads, *batch)) for heads in (32, 8) for batch in ((1, 8192), (8, 1024), (1, 1), (64, 1))]
