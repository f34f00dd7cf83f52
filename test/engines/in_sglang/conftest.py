"""Loads the plugin as SGLang does, before any layer is imported."""

import contextlib
import functools
import importlib
import sys
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from engine_support import DEVICE, Log, prepare_process

prepare_process()
# vLLM is in the same folder, and SGLang would import it.
sys.modules["vllm"] = None
# The attention backends name the model runner only as a type, and it would import the whole server.
sys.modules["sglang.srt.model_executor.model_runner"] = SimpleNamespace(ModelRunner=object)
LOG = Log("sglang")
if DEVICE == "cuda":
    # Triton looks for its driver only once, and must do so before the GPU is hidden.
    importlib.import_module("triton").runtime.driver.active.get_current_target()
# Where SGLang sees a GPU, its modules import its compiled library. It remembers what it saw.
with mock.patch.object(torch.cuda, "is_available", return_value=False):
    plugins = importlib.import_module("sglang.srt.plugins")
    assert not importlib.import_module("sglang.srt.utils").is_cuda()
plugins.load_plugins()
AT_START = list(LOG.lines)
with mock.patch.object(torch.cuda, "is_available", return_value=False):
    for hook in importlib.import_module("kernel_mlir.engines._sglang").ENGINE.hooks:
        importlib.import_module(hook.module)
# There is one device, which may be the CPU, so there is none to switch to.
importlib.import_module("sglang.kernels.ops.attention.fla.utils").custom_device_ctx = contextlib.nullcontext
# SGLang registers these for GPUs only. The simulator's tensors take the same functions.
for name in ("inplace_fused_experts", "outplace_fused_experts"):
    op = getattr(torch.ops.sglang, name).default
    torch.library.impl(f"sglang::{name}", "CPU", functools.partial(op._op_dk, torch.DispatchKey.CUDA))


@pytest.fixture
def log() -> Log:
    return LOG


@pytest.fixture
def lines_at_start() -> list[str]:
    return AT_START
