"""A decode step of the delta rule as engines make it: raw gates, l2norm, and a pool of states updated in place.

A case of several tokens for each sequence is speculation, which keeps a state for each token.
"""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import torch
import torch.nn.functional as F

from . import workloads
from .delta_rule import l2norm
from .harness import Case, Contender
from .peers import optional
from .workloads import Decode

SIZE = 128
LISTED = [
    *(Decode((16, 32), count, 1, state) for state in ("float32", "bfloat16") for count in (1, 8, 32, 128, 256)),
    *(Decode((16, 32), 128, 4, state) for state in ("float32", "bfloat16")),
]
VLLM = "vllm.third_party.flash_linear_attention.ops"

Step = Callable[[SimpleNamespace], torch.Tensor]
"""Updates the pool, and gives the output in any shape."""


def make_inputs(w: Decode) -> SimpleNamespace:
    """Slot 0 is vLLM's padding. Every draft was accepted, so a sequence starts from its last slot."""
    (key_heads, heads), tokens = w.heads, w.sequences * w.tokens
    packed = torch.randn(tokens, 2 * key_heads + heads, SIZE, dtype=torch.bfloat16)
    q, k, v = (x.contiguous() for x in packed.split([key_heads, key_heads, heads], dim=1))
    slots = (1 + torch.randperm(tokens, dtype=torch.int32)).view(w.sequences, w.tokens)
    pool = torch.randn(1 + tokens, heads, SIZE, SIZE, dtype=getattr(torch, w.state))
    return SimpleNamespace(
        packed=packed.flatten(1),
        q=q,
        k=k,
        v=v,
        a=torch.randn(tokens, heads, dtype=torch.bfloat16),
        b=torch.randn(tokens, heads, dtype=torch.bfloat16),
        a_log=torch.randn(heads) - 2,
        dt_bias=torch.randn(heads),
        pool=pool,
        slots=slots,
        starts=slots[:, -1].clone(memory_format=torch.contiguous_format),
        gathered=pool[slots[:, 0]] if w.tokens == 1 else None,
        accepted=torch.full((w.sequences,), w.tokens, dtype=torch.int32),
        cu_seqlens=torch.arange(w.sequences + 1, dtype=torch.int32) * w.tokens,
    )


def by_sequence(x: SimpleNamespace, *names: str) -> list[torch.Tensor]:
    return [getattr(x, name).unflatten(0, x.slots.shape) for name in names]


def expected(x: SimpleNamespace) -> list[torch.Tensor]:
    """In f64, the output and each token's state."""
    q, k, v, a, b = by_sequence(x, "q", "k", "v", "a", "b")
    q, k = (l2norm(t).repeat_interleave(v.shape[2] // t.shape[2], dim=2) for t in (q, k))
    alpha, beta = torch.exp(-x.a_log.double().exp() * F.softplus(a.double() + x.dt_bias)), b.double().sigmoid()
    state, outputs, states = x.pool[x.starts].double(), [], []
    for t in range(x.slots.shape[1]):
        state = state * alpha[:, t, :, None, None]
        error = v[:, t] - (state * k[:, t, :, None]).sum(-1)
        state = state + (beta[:, t, :, None] * error)[..., None] * k[:, t, :, None]
        outputs.append(SIZE**-0.5 * (state * q[:, t, :, None]).sum(-1))
        states.append(state)
    return [torch.stack(outputs, 1).flatten(0, 1), torch.stack(states, 1)]


def outputs(result: tuple[torch.Tensor, SimpleNamespace]) -> list[torch.Tensor]:
    output, x = result
    return [output.view(x.v.shape), x.pool[x.slots]]


def slots_for(x: SimpleNamespace) -> tuple[torch.Tensor, torch.Tensor | None]:
    """The slots, and with speculation the accepted counts."""
    return (x.slots, x.accepted) if x.slots.shape[1] > 1 else (x.starts, None)


def ours(x: SimpleNamespace, config: Any) -> tuple[torch.Tensor, SimpleNamespace]:
    slots, accepted = slots_for(x)
    gates = {"gate": "raw", "A_log": x.a_log, "dt_bias": x.dt_bias, "beta_sigmoid": True}
    states = {"initial_state": x.pool, "output_state": x.pool, "state_indices": slots, "num_accepted_tokens": accepted}
    options = {"cu_seqlens": x.cu_seqlens, "use_qk_l2norm_in_kernel": True, "pad_index": 0, "config": config}
    return km.chunk_gated_delta_rule(x.q, x.k, x.v, x.a, x.b, **gates, **states, **options), x


def vllm_steps(w: Decode) -> dict[str, Step]:
    general, packed = optional(f"{VLLM}.fused_sigmoid_gating"), optional(f"{VLLM}.fused_recurrent")

    def update(x: SimpleNamespace) -> torch.Tensor:
        slots, accepted = slots_for(x)
        operands = (x.a_log, x.a, x.b, x.dt_bias, x.q[None], x.k[None], x.v[None])
        states = {"initial_state": x.pool, "ssm_state_indices": slots, "num_accepted_tokens": accepted}
        options = {"cu_seqlens": x.cu_seqlens, "use_qk_l2norm_in_kernel": True}
        return general.fused_sigmoid_gating_delta_rule_update(*operands, **states, **options)[0]

    def one_token(x: SimpleNamespace) -> torch.Tensor:
        operands = (x.packed, x.a, x.b, x.a_log, x.dt_bias, SIZE**-0.5, x.pool, torch.empty_like(x.v)[:, None])
        return packed.fused_recurrent_gated_delta_rule_packed_decode(*operands, x.starts, True)[0]

    return ({"vLLM": update} if general else {}) | ({"vLLM packed": one_token} if packed and w.tokens == 1 else {})


def flashinfer_steps(w: Decode) -> dict[str, Step]:
    """Its public function for speculation takes only f32 states."""
    is_narrow = w.tokens > 1 and w.state != "float32"
    library = optional("flashinfer.gdn_kernels.gdn_decode_bf16_state" if is_narrow else "flashinfer.gdn_decode")

    def step(x: SimpleNamespace) -> torch.Tensor:
        names = ("q", "k", "v", "a", "b")
        given = dict(zip(names, by_sequence(x, *names)), A_log=x.a_log, dt_bias=x.dt_bias)
        # Left to make its own, it would launch one more kernel, to zero it.
        given["output"] = torch.empty_like(given["v"])
        given |= {"initial_state_source" if is_narrow else "initial_state": x.pool, "initial_state_indices": x.starts}
        if w.tokens == 1:
            return library.gated_delta_rule_decode_pretranspose(state=None, **given)[0]
        result = library.gated_delta_rule_mtp(**given, ssm_state_indices=x.slots, disable_state_update=False)
        return result if is_narrow else result[0]

    return {"FlashInfer": step} if library else {}


def peers(w: Decode) -> dict[str, Contender]:
    def contender(step: Step) -> Contender:
        return Contender(lambda x: (step(x), x), outputs)

    found = {name: contender(step) for name, step in (vllm_steps(w) | flashinfer_steps(w)).items()}
    # It has no pool, so it gets the states already gathered, and writes new ones in f32.
    if w.tokens == 1 and (fla := optional("fla.ops.gated_delta_rule")):
        flags = ("output_final_state", "use_qk_l2norm_in_kernel", "use_gate_in_kernel", "use_beta_sigmoid_in_kernel")

        def call(x: SimpleNamespace) -> Any:
            q, k, v, a, b = by_sequence(x, "q", "k", "v", "a", "b")
            given = {"g": a, "beta": b, "A_log": x.a_log, "dt_bias": x.dt_bias, "initial_state": x.gathered}
            return fla.fused_recurrent_gated_delta_rule(
                q, k, v, **given, **dict.fromkeys(flags, True), state_v_first=True
            )

        found["flash-linear-attention"] = Contender(call, lambda result: [result[0][:, 0], result[1][:, None]])
    return found


def case_of(group: str, w: Decode) -> Case:
    key_heads, heads = w.heads
    token_bytes = 2 * 2 * (SIZE * (key_heads + heads) + heads)
    state_bytes = heads * SIZE * SIZE * getattr(torch, w.state).itemsize
    return Case(
        group=group,
        name=f"({key_heads},{heads}) {w.sequences}x{w.tokens} {w.state}",
        make_inputs=lambda: make_inputs(w),
        expected=expected,
        tolerance=1e-2,
        ours=ours,
        outputs=outputs,
        peers=lambda: peers(w),
        bytes_moved=w.sequences * (w.tokens * token_bytes + (1 + w.tokens) * state_bytes),
        compiles_with=f"delta decode {key_heads} {heads}",
        writes_inputs=True,
        times_memory_limit=True,
    )


def case(shape: tuple[int, ...]) -> Case:
    key_heads, heads, sequences, tokens = shape
    return case_of("delta decode", Decode((key_heads, heads), sequences, tokens, "float32"))


def cases(seed: int) -> list[Case]:
    drawn = workloads.drawn(workloads.decode, seed)
    return [
        *(case_of("delta decode", w) for w in LISTED),
        *(case_of("delta decode, drawn", w) for w in drawn if w.tokens == 1),
        *(case_of("delta decode, drawn speculation", w) for w in drawn if w.tokens > 1),
    ]
