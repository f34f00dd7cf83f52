"""GPU kernels for language models, compiled through MLIR."""

from . import fla
from . import triton as triton  # Not in __all__, where it would hide Triton itself.
from ._accelerate import accelerate
from ._activation import (
    gated_activation,
    gelu_and_mul,
    gelu_tanh_and_mul,
    silu_and_mul,
    silu_and_mul_block_quant,
    silu_and_mul_quant,
    softcap_inplace_logits,
    softcap_out,
)
from ._delta_rule import chunk_gated_delta_rule
from ._errors import CompileError, GradientError, LaunchError, NotCompiledError
from ._gemm import gated_gemm, gemm
from ._inspect import CallReport, KernelReport, inspect, warmup
from ._module import CompiledModule, compile
from ._options import options, set_options
from ._programs import statistics

__version__ = "0.1.0"

__all__ = [
    "CallReport",
    "CompileError",
    "CompiledModule",
    "GradientError",
    "KernelReport",
    "LaunchError",
    "NotCompiledError",
    "accelerate",
    "chunk_gated_delta_rule",
    "compile",
    "fla",
    "gated_activation",
    "gated_gemm",
    "gelu_and_mul",
    "gelu_tanh_and_mul",
    "gemm",
    "inspect",
    "options",
    "set_options",
    "silu_and_mul",
    "silu_and_mul_block_quant",
    "silu_and_mul_quant",
    "softcap_inplace_logits",
    "softcap_out",
    "statistics",
    "warmup",
]
