"""What the plugins do whatever the engine. test/engines runs them in the real ones."""

import importlib
import logging
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import kernel_mlir as km
import pytest
import torch
from kernel_mlir.engines import _choice, _hooks, _patching, _plugin
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import BUILD, ROOT, output_of

Start = Callable[..., list[str]]


@pytest.fixture
def start(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, caplog: pytest.LogCaptureFixture) -> Iterator[Start]:
    """Plugs into an engine whose module `toy_layers` has one kernel, and returns the log."""
    (tmp_path / "toy_layers.py").write_text("def activate(x, **options): return 'own'\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(_patching, "_finder", _patching._Finder())
    monkeypatch.setattr(_plugin, "_plugged", set())
    monkeypatch.setattr(_hooks, "_warned", set())
    monkeypatch.setattr(_hooks, "logger", _hooks.logger)
    caplog.set_level(logging.WARNING)

    def plug(setting: str, version: str = "2.1.7", path: str = "activate", **changes: Any) -> list[str]:
        hook = _hooks.Hook("activation", "toy_layers", path, _hooks.instead("activation", lambda x: km.silu_and_mul(x)))
        engine = _hooks.Engine("Toy", ("2.1",), [hook], {}, **{"capability": lambda: (9, 0)} | changes)
        monkeypatch.setitem(sys.modules, "kernel_mlir.engines._toy", SimpleNamespace(ENGINE=engine))
        monkeypatch.setattr(importlib.metadata, "version", lambda name: version)
        monkeypatch.setenv("KERNEL_MLIR_REPLACE", setting)
        _plugin.plug_into("toy")
        return caplog.messages

    yield plug
    sys.modules.pop("toy_layers", None)


def activate(x: torch.Tensor, **options: Any) -> Any:
    return importlib.import_module("toy_layers").activate(x, **options)


@pytest.mark.parametrize("setting", [{}, {"KERNEL_MLIR_REPLACE": ' "" '}])
def test_without_the_setting_nothing_is_imported(python: Any, setting: dict[str, str], monkeypatch: Any) -> None:
    monkeypatch.delenv("KERNEL_MLIR_REPLACE", raising=False)
    code = """
sys.path.append(sys.argv[1])
import kernel_mlir_tools
before = set(sys.modules)
from kernel_mlir_tools import plugins
plugins.vllm(), plugins.sglang()
print(*set(sys.modules) - before, "kernel_mlir" in sys.modules)
"""
    assert output_of(python(code, ROOT / "python", **setting)) == "kernel_mlir_tools.plugins False\n"


def test_all_replaces_what_is_measured_to_be_faster() -> None:
    choice = _choice.choose(["all"], "sm_90a", {})
    assert choice.replaced == dict.fromkeys(_choice.KERNELS, "measured faster")
    assert not choice.kept


def test_on_another_gpu_only_named_parts_are_replaced() -> None:
    choice = _choice.choose(["all", "gemm"], "sm_80", {})
    assert choice.replaced == {"gemm": "named, though not measured on sm_80"}
    assert set(choice.kept.values()) == {"not measured on sm_80"}


def test_the_manual_has_the_table_and_the_line(monkeypatch: pytest.MonkeyPatch) -> None:
    page = (ROOT / "docs/engines.md").read_text()
    rows = re.findall(r"(?m)^\| ([a-z ]+) \| `(\w+)` \|", page)
    assert rows == list(_choice.KERNELS.items())
    assert str(_choice.choose(["all"], "sm_90a", {})) in " ".join(page.split())


@pytest.mark.parametrize("is_imported_first", [False, True])
def test_a_kernel_is_replaced_once(start: Start, is_imported_first: bool) -> None:
    x = torch.randn(2, 8)
    if is_imported_first:
        assert activate(x) == "own"
    start("'Gemm, activation'")
    assert ("toy_layers" in sys.modules) == is_imported_first
    (line,) = start("activation")
    assert line.startswith(f"kernel-mlir {km.__version__} in Toy 2.1.7: replaced activation + gemm (measured")
    assert line.endswith("experts (not asked for)")
    assert torch.equal(activate(x), km.silu_and_mul(x))
    assert "def activate" in sys.modules["toy_layers"].__loader__.get_source("toy_layers")


def test_a_wrong_setting_is_refused(start: Start) -> None:
    with pytest.raises(ValueError, match="KERNEL_MLIR_REPLACE has 'moe'; it must be all, or a list out of delta_rule"):
        start("gemm,moe")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"version": "2.10.0"}, "the supported releases are 2.1"),
        ({"capability": lambda: None}, "there is no NVIDIA GPU from sm_75 on"),
        ({"capability": lambda: (7, 0)}, "there is no NVIDIA GPU from sm_75 on"),
        ({"objection": lambda: "it objects"}, "it objects"),
    ],
)
def test_what_we_do_not_support_keeps_every_kernel(start: Start, changes: dict[str, Any], reason: str) -> None:
    (line,) = start("activation", **changes)
    assert line.endswith(f": replaced nothing ({reason})")
    assert activate(torch.randn(2, 8)) == "own"


def test_a_function_that_has_moved_draws_a_warning(start: Start, caplog: pytest.LogCaptureFixture) -> None:
    start("activation", path="Layer.forward")
    assert activate(torch.randn(2, 8)) == "own"
    assert caplog.messages[1:] == [
        "kernel-mlir: the engine keeps its own activation kernel: toy_layers has no Layer.forward"
    ]


@pytest.mark.parametrize(("width", "options", "reason"), [(7, {}, "input"), (8, {"new": 1}, "keyword argument 'new'")])
def test_a_call_that_we_refuse_draws_one_warning(
    start: Start, caplog: pytest.LogCaptureFixture, width: int, options: dict[str, int], reason: str
) -> None:
    start("activation")
    assert [activate(torch.randn(rows, width), **options) for rows in (2, 3)] == ["own", "own"]
    (warning,) = caplog.messages[1:]
    assert reason in warning
    assert activate(torch.randn(2, 8)).shape == (2, 4)


@pytest.mark.parametrize("engine", ["vllm", "sglang"])
def test_our_requirements_allow_the_engines_pins(engine: str) -> None:
    tomllib = pytest.importorskip("tomllib")
    installed = list(importlib.metadata.distributions(name=engine, path=[str(BUILD / "engines")]))
    if not installed:
        pytest.skip("needs scripts/engines.py")
    ours = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    allowed = {canonicalize_name(each.name): each.specifier for each in ours}
    pins = [
        (name, bound.version)
        for each in map(Requirement, installed[0].requires)
        for bound in each.specifier
        if (name := canonicalize_name(each.name)) in allowed and bound.operator in ("==", "<=")
    ]
    assert pins
    assert [(name, version) for name, version in pins if version not in allowed[name]] == []
