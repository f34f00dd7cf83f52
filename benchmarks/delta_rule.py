"""The gated delta rule's prefill, with both states, beside flash-linear-attention, FlashInfer and FlashQLA."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import torch
import torch.nn.functional as F

from . import workloads
from .harness import Case, Contender
from .peers import optional

CHUNK = 64
HEADS = [(16, 32), (16, 64), (16, 16), (4, 8), (2, 8)]
BATCHES = [(1, 2048), (1, 8192), (1, 32768), (8, 1024), (32, 256)]


@dataclasses.dataclass(frozen=True)
class Problem:
    heads: tuple[int, int]
    lengths: tuple[int, ...]
    rates: tuple[float, ...] | None = None
    """As in `workloads.Prefill`. None is `ln alpha = logsigmoid(randn) / 16`."""
    l2norm: bool = False
    dtype: torch.dtype = torch.bfloat16
    sizes: tuple[int, int] = (128, 128)
    checkpoints: bool = False


@functools.cache
def bounds_of(lengths: tuple[int, ...], device: torch.device) -> torch.Tensor:
    """One tensor for all sets of inputs, as for a model's layers. Peers read it on the host when it is new to them."""
    return torch.tensor([0, *itertools.accumulate(lengths)], device=device)


def make_inputs(p: Problem) -> SimpleNamespace:
    """Each library gets its own form of the gates and the state, made ahead of time."""
    tokens, (key_heads, heads), (key_size, value_size) = sum(p.lengths), p.heads, p.sizes
    q, k = (F.normalize(torch.randn(tokens, key_heads, key_size), dim=-1).to(p.dtype) for _ in range(2))
    if p.rates is None:
        log_gate = F.logsigmoid(torch.randn(tokens, heads)) / 16
    else:
        log_gate = -2 * torch.tensor(p.rates) * torch.rand(tokens, heads)
    state = torch.randn(len(p.lengths), heads, value_size, key_size)
    options: dict[str, Any] = {"use_qk_l2norm_in_kernel": p.l2norm}
    if p.checkpoints:
        starts = [0, *itertools.accumulate(length // CHUNK for length in p.lengths)]
        options |= {"state_checkpoints": torch.empty(starts[-1], *state.shape[1:]), "checkpoint_every_n_tokens": CHUNK}
        options |= {"checkpoint_cu_starts": torch.tensor(starts)}
    return SimpleNamespace(
        lengths=p.lengths,
        q=q,
        k=k,
        v=torch.randn(tokens, heads, value_size, dtype=p.dtype),
        log_gate=log_gate,
        gate=log_gate.exp(),
        beta=torch.randn(tokens, heads).sigmoid(),
        state=state,
        key_major_state=state.mT.contiguous(),
        cu_seqlens=bounds_of(tuple(p.lengths), state.device),
        options=options,
    )


def l2norm(x: torch.Tensor) -> torch.Tensor:
    return x.double() * torch.rsqrt(x.double().square().sum(-1, keepdim=True) + 1e-6)


def _sequence(operands: Sequence[torch.Tensor], state: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Operands are `[heads, tokens, size]`, and the state `[heads, K, V]`."""
    outputs = []
    for q, k, v, log_gate, beta in zip(*(x.split(4 * CHUNK, dim=1) for x in operands)):
        total = log_gate.cumsum(1)
        between, last = (total - total.mT).tril().exp().tril(), total[:, -1:]
        lower, residual = beta * between * (k @ k.mT), beta * (v - total.exp() * (k @ state))
        update = torch.linalg.solve_triangular(lower, residual, upper=False, unitriangular=True)
        outputs.append(total.exp() * (q @ state) + (between * (q @ k.mT)) @ update)
        state = last.exp() * state + k.mT @ ((last - total).exp() * update)
    return torch.cat(outputs, dim=1), state


def expected(x: SimpleNamespace) -> list[torch.Tensor]:
    """The recurrence in f64, some chunks at a time: token by token would take minutes."""
    heads = x.state.shape[1]
    q, k = map(l2norm, (x.q, x.k)) if x.options["use_qk_l2norm_in_kernel"] else (x.q, x.k)
    by_sequence = (
        t.double().repeat_interleave(heads // t.shape[1], dim=1).transpose(0, 1).split(list(x.lengths), dim=1)
        for t in (q, k, x.v, x.log_gate[..., None], x.beta[..., None])
    )
    outputs, states = zip(*map(_sequence, zip(*by_sequence), x.state.double().mT))
    return [q.shape[-1] ** -0.5 * torch.cat(outputs, dim=1).transpose(0, 1), torch.stack(states).mT]


def packed_call(function: Callable[..., Any], x: SimpleNamespace, **extra: Any) -> Any:
    return function(x.q, x.k, x.v, x.gate, x.beta, None, x.state, True, x.cu_seqlens, **x.options, **extra)


def batched_call(function: Callable[..., Any], x: SimpleNamespace) -> Any:
    """For flash-linear-attention's signature. Sequences of one length need no `cu_seqlens`, which is faster."""
    batch = len(x.lengths) if len(set(x.lengths)) == 1 else 1
    operands = (t.unflatten(0, (batch, -1)) for t in (x.q, x.k, x.v, x.log_gate, x.beta))
    starts = None if batch == len(x.lengths) else x.cu_seqlens
    return function(*operands, initial_state=x.key_major_state, output_final_state=True, cu_seqlens=starts, **x.options)


def peers() -> dict[str, Contender]:
    # Otherwise flash-linear-attention may hand the call to FlashQLA.
    os.environ.setdefault("FLA_FLASH_QLA", "0")
    found = {}
    for name, module in (("flash-linear-attention", "fla.ops.gated_delta_rule"), ("FlashQLA", "flash_qla")):
        if library := optional(module):
            call = functools.partial(batched_call, library.chunk_gated_delta_rule)
            found[name] = Contender(call, lambda result: [result[0].flatten(0, 1), result[1].mT])
    if flashinfer := optional("flashinfer.gdn_prefill"):
        found["FlashInfer"] = Contender(functools.partial(packed_call, flashinfer.chunk_gated_delta_rule), list)
    return found


def case_of(group: str, name: str, p: Problem, has_peers: bool = True) -> Case:
    (key_heads, heads), (key_size, value_size) = p.heads, p.sizes
    token_bytes = 2 * 2 * (key_heads * key_size + heads * value_size) + 2 * 4 * heads
    states = sum(2 + p.checkpoints * length // CHUNK for length in p.lengths)
    return Case(
        group=group,
        name=f"({key_heads},{heads}) {name}",
        make_inputs=lambda: make_inputs(p),
        expected=expected,
        tolerance=2e-2,
        ours=lambda x, config: packed_call(km.chunk_gated_delta_rule, x, config=config),
        outputs=list,
        peers=peers if has_peers else dict,
        bytes_moved=sum(p.lengths) * token_bytes + states * 4 * heads * key_size * value_size,
        compiles_with=f"delta rule {key_heads} {heads}" if has_peers else None,
        times_memory_limit=True,
    )


def case(shape: tuple[int, ...], decays: bool = True) -> Case:
    key_heads, heads, batch, length = shape
    p = Problem((key_heads, heads), (length,) * batch, None if decays else (0.0,) * heads)
    return case_of("delta rule" if decays else "delta rule, alpha = 1", f"{batch}x{length}", p)


def drawn(w: workloads.Prefill, normalises: bool) -> Case:
    runs = ((length, len(list(run))) for length, run in itertools.groupby(w.lengths))
    lengths = "+".join(f"{count}x{length}" if count > 1 else str(length) for length, count in runs)
    gates = "mixed" if len(set(w.rates)) > 1 else "fast" if w.rates[0] else "no"
    group = "delta rule, drawn" + (", with l2norm" if normalises else "")
    return case_of(group, f"{lengths}, {gates} decay", Problem(w.heads, w.lengths, w.rates, normalises))


def variants(batch: int, length: int) -> list[Case]:
    """What each option costs us, beside the plain case."""
    changes: dict[str, dict[str, Any]] = {
        "plain": {},
        "f16": {"dtype": torch.float16},
        "l2norm": {"l2norm": True},
        "checkpoints": {"checkpoints": True},
        "K = 160": {"sizes": (160, 128)},
        "K = V = 256": {"sizes": (256, 256)},
        "and 1x1": {"lengths": (1, *(length,) * batch)},
        "and 64x1": {"lengths": (*(1,) * 64, *(length,) * batch)},
    }
    plain = Problem((16, 48), (length,) * batch)
    return [
        case_of("delta rule, variants", f"{batch}x{length} {name}", dataclasses.replace(plain, **change), False)
        for name, change in changes.items()
    ]


def cases(seed: int) -> list[Case]:
    return [
        *(case((*heads, *batch), decays) for decays in (True, False) for heads in HEADS for batch in BATCHES),
        *(drawn(w, normalises) for normalises in (False, True) for w in workloads.drawn(workloads.prefill, seed)),
        *variants(1, 8192),
        *variants(8, 1024),
    ]
