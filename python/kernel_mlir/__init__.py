"""GPU kernels for language models, compiled through MLIR."""

from . import _moved, fla  # noqa: F401
from . import triton as triton  # Not in __all__, where it would hide Triton itself.
from .models._accelerate import accelerate
from .ops._activation import (
    gated_activation,
    gelu_and_mul,
    gelu_tanh_and_mul,
    silu_and_mul,
    silu_and_mul_block_quant,
    silu_and_mul_quant,
    softcap_inplace_logits,
    softcap_out,
)
from .ops._block_scales import quantize_blocks
from .ops._convolution import causal_conv1d
from .ops._delta_layer import gated_delta_layer
from .ops._delta_rule import chunk_gated_delta_rule
from .ops._experts import fused_experts, grouped_gemm
from .ops._gemm import gated_gemm, gemm
from .ops._module import CompiledModule, compile
from .ops._norm import rms_norm
from .runtime._options import options, set_options
from .runtime._programs import statistics
from .support._errors import CompileError, GradientError, LaunchError, NotCompiledError
from .tools._inspect import CallReport, KernelReport, inspect, warmup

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
    "causal_conv1d",
    "chunk_gated_delta_rule",
    "compile",
    "fla",
    "fused_experts",
    "gated_activation",
    "gated_delta_layer",
    "gated_gemm",
    "gelu_and_mul",
    "gelu_tanh_and_mul",
    "gemm",
    "grouped_gemm",
    "inspect",
    "options",
    "quantize_blocks",
    "rms_norm",
    "set_options",
    "silu_and_mul",
    "silu_and_mul_block_quant",
    "silu_and_mul_quant",
    "softcap_inplace_logits",
    "softcap_out",
    "statistics",
    "warmup",
]
