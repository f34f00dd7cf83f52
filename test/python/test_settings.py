"""Settings as people type them, and interruptions."""

import os
import signal
import time

import kernel_mlir as km
import pytest
import torch
from kernel_mlir.__main__ import main
from kernel_mlir.runtime import _cache
from kernel_mlir.support import _settings
from oracle import assert_close, gated
from support import EXAMPLES, origins, output_of, restart


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("value", "spellings"), [(False, ["0", "false", "No", " OFF\r", '"false"']), (True, ["1", "True", "yes ", "'on'"])]
)
def test_a_flag_is_understood(monkeypatch, value, spellings):
    for text in spellings:
        monkeypatch.setenv("KERNEL_MLIR_CACHE", text)
        assert _settings.flag("KERNEL_MLIR_CACHE", not value) is value
    for text in ("", "  "):
        monkeypatch.setenv("KERNEL_MLIR_CACHE", text)
        assert _settings.flag("KERNEL_MLIR_CACHE", value) is value


def test_every_variable_reaches_its_option(python, home):
    given = {"CACHE": "false", "COMPILE": "No", "AUTOTUNE": "on", "PREBUILT": " ~/a: :$HOME/b"}
    given |= {"CACHE_DIR": " ~/c ", "CACHE_MB": ""}
    code = """
import kernel_mlir as km
o = km._options.current()
print(o.cache, o.compile, o.autotune, *o.prebuilt, km._cache.folder(), km.support._settings.cache_bytes() >> 20)
"""
    shown = output_of(python(code, **{f"KERNEL_MLIR_{name}": text for name, text in given.items()}))
    assert shown == f"False False True {home}/a {home}/b {home}/c 1024\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CACHE", "flase"),
        ("COMPILE", "2"),
        ("AUTOTUNE", "maybe"),
        ("CACHE_MB", "2GB"),
        ("CACHE_MB", "-1"),
        ("CACHE_DIR", "~no-such-user/kernels"),
        ("PREBUILT", "$NO_SUCH_VARIABLE/bundles"),
    ],
)
def test_a_wrong_variable_is_refused_on_import(python, name, text):
    _, error = python("import kernel_mlir", **{f"KERNEL_MLIR_{name}": text}).communicate()
    assert f"ValueError: KERNEL_MLIR_{name} is {text!r}" in error


def test_paths_in_options_and_commands_are_expanded(cache, simulator, home, monkeypatch):
    monkeypatch.chdir(home)
    (home / "a.mlir").write_text(text := (EXAMPLES / "activation.mlir").read_text())
    assert main(["build", "~/a.mlir", "--output=~/bundles", "--targets", "SM_80, sm_90a,"]) == 0
    assert sorted(path.name for path in home.iterdir()) == ["a.mlir", "bundles", "cache"]
    restart()
    with km.options(prebuilt=["", "~/bundles"]):
        assert origins(km.compile(text), torch.ones(2, 1536, dtype=torch.bfloat16)) == {"prebuilt"}
    with pytest.raises(TypeError, match="prebuilt is None"):
        km.options(prebuilt=None)
    monkeypatch.setenv("KERNEL_MLIR_CACHE_DIR", " ")
    monkeypatch.setenv("XDG_CACHE_HOME", "~/xdg")
    assert _cache.folder() == home / "xdg/kernel-mlir"


@pytest.fixture
def interruptible():
    """A shell's background jobs start with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


CALLS = {"call": km.silu_and_mul, "warmup": lambda x: km.warmup(km.silu_and_mul, x)}


@pytest.mark.parametrize("how", CALLS)
def test_ctrl_c_during_a_compile_is_a_keyboard_interrupt(cache, simulator, interruptible, monkeypatch, how):
    def interrupted(*_):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(10)

    x = torch.randn(4, 64)
    with monkeypatch.context() as patch:
        patch.setattr(km._native.Compilation, "image", interrupted)
        # The second call has been prepared, and so takes the short path.
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                CALLS[how](x)
    assert_close(km.silu_and_mul(x), gated(x, "silu"), 1e-5)


@pytest.mark.parametrize("how", CALLS)
@pytest.mark.parametrize("error", [SystemExit(3), OSError(2, "gone", "a file"), type("Own", (Exception,), {})(1, 2)])
def test_a_callbacks_exception_comes_out_as_itself(simulator, how, error):
    def edit(name, ptx):
        raise error

    with km.options(edit_ptx=edit), pytest.raises(type(error)) as caught:
        CALLS[how](torch.ones(4, 64))
    assert caught.value is error


def test_ctrl_c_drops_the_queue_of_a_build(cache, interruptible, monkeypatch, tmp_path):
    started = []

    def compile_slowly(*_):
        started.append(time.sleep(0.2))
        if len(started) == 1:
            os.kill(os.getpid(), signal.SIGINT)

    monkeypatch.setattr(km._ahead_of_time, "_programs_of", compile_slowly)
    with pytest.raises(KeyboardInterrupt):
        main(["build", str(EXAMPLES / "activation.mlir"), "-o", str(tmp_path), "--targets=all", "-j1"])
    assert len(started) < len(km._native.TARGETS)
