from collections.abc import Iterator

import pytest
import torch
from engine_support import DEVICE, Log


@pytest.fixture(autouse=True, params=[pytest.param("cuda", marks=pytest.mark.gpu) if DEVICE == "cuda" else "simulator"])
def serving() -> Iterator[None]:
    torch.manual_seed(0)
    with torch.inference_mode():
        yield


@pytest.fixture(autouse=True)
def warned(log: Log, monkeypatch: pytest.MonkeyPatch) -> Iterator[list[str]]:
    """The plugin's warnings during a test, which must take out those that it expects."""
    monkeypatch.setattr("kernel_mlir.engines._hooks._warned", set())
    monkeypatch.setattr(log, "lines", [])
    yield log.lines
    assert log.lines == []
