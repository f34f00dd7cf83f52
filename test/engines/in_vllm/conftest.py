"""Loads the plugin as vLLM does, before any layer is imported."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

import pytest
from engine_support import DEVICE, HALF, Log, prepare_process

prepare_process()

import torch  # noqa: E402
import vllm.platforms  # noqa: E402
from vllm.platforms.interface import DeviceCapability, UnspecifiedPlatform  # noqa: E402
from vllm.plugins import load_general_plugins  # noqa: E402


class Platform(UnspecifiedPlatform):
    """vLLM's CUDA platform needs its compiled library. Under this one, its layers take the paths that need none."""

    device_type = DEVICE

    def current_device(self) -> torch.device:
        return torch.device(DEVICE)

    def is_pin_memory_available(self) -> bool:
        return DEVICE == "cuda"

    def get_device_name(self, device_id: int = 0) -> str:
        return torch.cuda.get_device_name(device_id) if DEVICE == "cuda" else "cpu"

    def num_compute_units(self, device_id: int | None = 0) -> int:
        return 132


vllm.platforms._current_platform = platform = Platform()
LOG = Log("vllm")
with mock.patch.multiple(
    platform,
    is_cuda=lambda: DEVICE == "cuda",
    get_device_capability=lambda: DeviceCapability(*torch.cuda.get_device_capability()),
):
    load_general_plugins()
AT_START = list(LOG.lines)


@pytest.fixture
def log() -> Log:
    return LOG


@pytest.fixture
def lines_at_start() -> list[str]:
    return AT_START


@pytest.fixture(autouse=True)
def config(monkeypatch: pytest.MonkeyPatch) -> Iterator[Any]:
    """For one rank, with no checkpoint to read a model's configuration from."""
    from vllm.config import DeviceConfig, VllmConfig, set_current_vllm_config

    monkeypatch.setattr("vllm.distributed.parallel_state._TP", SimpleNamespace(world_size=1, rank_in_group=0))
    config = VllmConfig(device_config=DeviceConfig(DEVICE))
    with set_current_vllm_config(config):
        torch.set_default_dtype(HALF)
        yield config
        torch.set_default_dtype(torch.float32)
