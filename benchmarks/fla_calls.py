"""Calls of flash-linear-attention's ops and modules, between them reaching most of its Triton kernels."""

from __future__ import annotations

import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

Call = Callable[[torch.dtype], Any]
"""Returns tensors to differentiate, in any nesting."""

_TOKENS, _HEADS, _SIZE, _WIDTH = 150, 2, 64, 192
_FIRST_LENGTH = 83

# For each family, the arguments besides q, k and v, and the kind of each. Upper case is one for each column.
_FAMILIES = {
    "abc": "s=X",
    "attn": "g=g",
    "based": "",
    "comba": "p=K g=g beta=b",
    "delta_rule": "beta=b",
    "dplr_delta_rule": "a=K b=S gk=G",
    "forgetting_attn": "g=g",
    "gated_delta_rule": "g=g beta=b",
    "gated_oja_rule2": "gv=G b=S c=B",
    "gka": "g=g",
    "gla": "g=G gk=G",
    "gsa": "s=X g=G",
    "iplr_delta_rule": "a=K b=S",
    "iso_kdn": "g=G omega=b r=b",
    "kda": "g=G beta=b",
    "linear_attn": "",
    "momentum_delta_rule": "log_alpha=g log_mu=g beta=b",
    "parallax": "r=S",
    "path_attn": "w=F beta=f g=g",
    "precond_gated_delta_rule": "g_atk=g g=g beta_atk=b beta=b",
    "precond_kda": "g=G g_atk=g beta_atk=b beta=b",
    "retention": "",
    "rwkv6": "r=K w=G u=u",
    "rwkv7": "r=K w=G a=K b=S",
    "simple_gla": "g=g",
    "stickbreaking_attn": "",
    "wall_attn": "g=G",
}
_FORMS = ("chunk", "fused_chunk", "fused_recurrent", "parallel")
_UNIMPLEMENTED = r"fused_chunk_(delta_rule|gla).*|.*momentum.*, ragged"


def _operand(kind: str, dtype: torch.dtype, size: int) -> torch.Tensor:
    x = torch.randn((_HEADS, size) if kind == "u" else (1, _TOKENS, _HEADS, size)[: 3 + kind.isupper()])
    match kind.lower():
        case "g":
            x = functional.logsigmoid(x) / 8
        case "b":
            x = x.sigmoid().to(dtype)
        case "f":
            x = functional.normalize(x, dim=-1) if kind.isupper() else x.sigmoid()
        case "k" | "s":
            x = (functional.normalize(x, dim=-1) * (1 if kind == "K" else -0.1)).to(dtype)
        case _:
            x = x.to(dtype)
    return x.requires_grad_()


def _offsets(ragged: bool) -> dict[str, torch.Tensor]:
    return {"cu_seqlens": torch.tensor([0, _FIRST_LENGTH, _TOKENS])} if ragged else {}


def _op_call(op: Any, extras: str, ragged: bool) -> Call:
    parameters = inspect.signature(op).parameters

    def call(dtype: torch.dtype) -> Any:
        kinds = dict(each.split("=") for each in f"q=K k=K v=X {extras}".split())
        # Based's keys are expanded to their square.
        sizes = dict.fromkeys("qk", 16) if op.__name__.endswith("based") else {}
        operands = {
            name: _operand(kind, dtype, sizes.get(name, _SIZE)) for name, kind in kinds.items() if name in parameters
        }
        final = {"output_final_state": True} if "output_final_state" in parameters else {}
        return op(**operands, **final, **_offsets(ragged))

    return call


def _rows(dtype: torch.dtype, *shape: int) -> torch.Tensor:
    return torch.randn(shape or (1, _TOKENS, _WIDTH), dtype=dtype, requires_grad=True)


def _convolution(ragged: bool, has_state: bool, activation: str | None) -> Call:
    def call(dtype: torch.dtype) -> Any:
        return importlib.import_module("fla.modules.causal_conv1d").causal_conv1d(
            _rows(dtype),
            _rows(dtype, _WIDTH, 4),
            _rows(dtype, _WIDTH),
            initial_state=_rows(dtype, 1 + ragged, _WIDTH, 4) if has_state else None,
            output_final_state=has_state,
            activation=activation,
            **_offsets(ragged),
        )

    return call


def _module_calls() -> dict[str, Call]:
    modules, activations = (importlib.import_module(f"fla.modules{name}") for name in ("", ".activations"))

    def module(name: str, *settings: int, inputs: int = 1) -> Call:
        return lambda dtype: getattr(modules, name)(*settings).to(dtype)(*(_rows(dtype) for _ in range(inputs)))

    def function(name: str, inputs: int) -> Call:
        return lambda dtype: getattr(activations, name)(*(_rows(dtype) for _ in range(inputs)))

    def labels() -> torch.Tensor:
        return torch.randint(_WIDTH, (1, _TOKENS))

    square = (_WIDTH, _WIDTH)
    return {
        **{name: module(name, _WIDTH) for name in ("LayerNorm", "RMSNorm")},
        **{name: module(name, _WIDTH, inputs=2) for name in ("FusedLayerNormGated", "FusedRMSNormGated")},
        "L2Norm": module("L2Norm"),
        "token_shift": lambda dtype: importlib.import_module("fla.modules.token_shift").token_shift(_rows(dtype)),
        "GroupNorm": module("GroupNorm", 2, _WIDTH),
        "FusedBitLinear": module("FusedBitLinear", *square),
        "DynamicShortConvolution": module("DynamicShortConvolution", _WIDTH, 4),
        **{name: function(name, 1) for name in ("sigmoid", "logsigmoid", "swish", "elu_p1")},
        **{name: function(name, 2) for name in ("swiglu", "sigmoidglu")},
        "RotaryEmbedding": lambda dtype: modules.RotaryEmbedding(_SIZE)(*(_operand("X", dtype, _SIZE) for _ in "qk")),
        "FusedCrossEntropyLoss": lambda dtype: modules.FusedCrossEntropyLoss()(_rows(dtype)[0], labels()[0]),
        "FusedLinearCrossEntropyLoss": lambda dtype: modules.FusedLinearCrossEntropyLoss()(
            _rows(dtype), labels(), _rows(dtype, *square)
        ),
        "FusedKLDivLoss": lambda dtype: modules.FusedKLDivLoss()(
            _rows(dtype)[0], _rows(dtype)[0].detach(), _rows(dtype, *square), _rows(dtype, *square).detach()
        ),
    }


def calls() -> dict[str, Call]:
    ops, found = importlib.import_module("fla.ops"), _module_calls()
    for ragged, suffix in ((False, ""), (True, ", ragged")):
        for has_state in (False, True):
            name = f"causal_conv1d{', with a state' * has_state}{suffix}"
            found[name] = _convolution(ragged, has_state, "silu" if has_state == ragged else None)
        for family, extras in _FAMILIES.items():
            for name in (f"{form}_{family}" for form in _FORMS):
                op = getattr(ops, name, None)
                if op and (not ragged or "cu_seqlens" in inspect.signature(op).parameters):
                    found[name + suffix] = _op_call(op, extras, ragged)
    return {name: call for name, call in found.items() if not re.fullmatch(_UNIMPLEMENTED, name)}


def _tensors(results: Any) -> list[torch.Tensor]:
    if isinstance(results, tuple | list):
        return [tensor for each in results for tensor in _tensors(each)]
    return [results] if isinstance(results, torch.Tensor) else []


def forward_and_backward(call: Call, dtype: torch.dtype) -> None:
    outputs = [each for each in _tensors(call(dtype)) if each.requires_grad]
    try:
        torch.autograd.backward(outputs, [torch.randn_like(each) for each in outputs])
    except NotImplementedError:
        # Some recurrent forms are only for inference.
        return
