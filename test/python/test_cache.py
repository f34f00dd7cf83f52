import errno
import json
import os
import re
import signal
import warnings

import kernel_mlir as km
import pytest
import torch
from kernel_mlir import _cache
from kernel_mlir.__main__ import main
from support import EXAMPLES, origins, output_of, restart

pytestmark = pytest.mark.usefixtures("cache", "simulator")

CALL = """
import json, numpy, kernel_mlir as km
with km.options(backend="simulator"):
    assert km.gemm(*[numpy.ones((64, 64), numpy.float16)] * 2).min() == 64
print(json.dumps(km.statistics()))
"""


def activation(width=16):
    restart()
    return origins(km.silu_and_mul, torch.ones(2, width))


def test_the_key_covers_the_ir_the_target_and_the_compiler(monkeypatch):
    assert activation() == {"compiled"}
    assert activation() == {"cache"}
    assert activation(32) == {"compiled"}
    with km.options(target="sm_80"):
        assert activation() == {"compiled"}
    with km.options(cache=False):
        assert activation() == {"compiled"}
    monkeypatch.setattr(km._native, "build_id", lambda: "another build")
    assert activation() == {"compiled"}


def test_line_info_has_entries_of_its_own():
    def has_lines():
        restart()
        return ".loc" in km.inspect(km.silu_and_mul, torch.ones(2, 16)).kernels[0].ptx

    assert not has_lines()
    with km.options(line_info=True):
        assert has_lines()
    assert not has_lines()


def test_an_entry_keeps_readable_ir_and_ptx(cache):
    activation()
    for suffix, words in [(".source", "kernel.activation"), (".mlir", "tile.kernel"), (".ptx", ".entry")]:
        assert words in next(cache.rglob(f"*{suffix}")).read_text()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data, other: b"",
        lambda data, other: data[: len(data) // 2],
        lambda data, other: data[:200] + bytes([data[200] ^ 1]) + data[201:],
        lambda data, other: other,
    ],
    ids=["empty", "truncated", "altered", "swapped"],
)
def test_a_damaged_entry_is_rebuilt(cache, damage):
    activation()
    sound = {path: path.read_bytes() for path in cache.rglob("*.bundle")}
    for (path, data), other in zip(sound.items(), reversed(sound.values())):
        path.write_bytes(damage(data, other))
    assert activation() == {"compiled"}
    assert {path: path.read_bytes() for path in cache.rglob("*.bundle")} == sound


def test_eight_processes_compile_each_kernel_once_and_a_restart_none(python):
    counts = [json.loads(output_of(process)) for process in [python(CALL) for _ in range(8)]]
    restarted = json.loads(output_of(python(CALL, KERNEL_MLIR_COMPILE="0")))
    assert restarted["compiled"] == 0
    assert sum(count["compiled"] for count in counts) == restarted["cache"] > 0


def test_a_process_killed_while_compiling_blocks_nobody(python):
    hang = "import time, kernel_mlir as km\n"
    hang += "km._native.Compilation.image = lambda *_: (print('compiling', flush=True), time.sleep(600))\n"
    victim = python(hang + CALL)
    assert victim.stdout.readline() == "compiling\n"
    waiter = python(CALL)
    victim.send_signal(signal.SIGKILL)
    victim.communicate()
    waiter.wait(timeout=_cache._LOCK_PATIENCE_SECONDS / 2)
    assert json.loads(output_of(waiter))["compiled"] > 0


def carries_on_with_one_warning(words):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert activation(48) == activation(64) == {"compiled"}
    assert [words in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS], ids=os.strerror)
def test_a_full_or_read_only_folder_still_serves_what_it_has(cache, monkeypatch, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    activation()
    monkeypatch.setattr(_cache.os, "open", refuse)
    carries_on_with_one_warning(os.strerror(code))
    assert activation() == {"cache"}
    assert not list(cache.rglob("*.tmp"))


def test_a_folder_that_cannot_be_made(cache):
    cache.write_text("a file is in the way")
    carries_on_with_one_warning("cannot be created")


@pytest.mark.parametrize("mode", [0o777, 0o1777, 0o2775])
def test_a_shared_folder_is_used_through_a_private_one(cache, mode):
    activation()
    cache.chmod(mode)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        # What lies in the shared folder itself could be anyone's.
        assert activation() == {"compiled"}
        assert activation() == {"cache"}
    assert _cache.folder() == cache / f"user-{os.geteuid()}"
    assert _cache.folder().stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("how", ["a link", "writable by all"])
def test_a_private_folder_that_was_planted_is_not_trusted(cache, tmp_path, how):
    cache.mkdir()
    cache.chmod(0o777)
    if how == "a link":
        _cache.folder().symlink_to(tmp_path)
    else:
        _cache.folder().mkdir()
        _cache.folder().chmod(0o777)
    carries_on_with_one_warning("not trusted")


def test_a_file_that_others_can_write_is_rebuilt(cache):
    activation()
    for path in cache.rglob("*.bundle"):
        path.chmod(0o666)
    assert activation() == {"compiled"}
    assert activation() == {"cache"}


def test_another_users_folder_is_not_trusted(cache, monkeypatch):
    activation(48)
    if os.geteuid() == 0:
        os.chown(cache, 12345, -1)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: 12345)
    carries_on_with_one_warning("not trusted")


def test_the_size_limit_evicts_the_least_recently_used(cache, monkeypatch):
    for width in (16, 32, 48):
        activation(width)
    for age, entry in enumerate(_cache.entries(cache)):
        os.utime(entry.path, (age, age))
    assert activation(16) == {"cache"}
    limit = 1.2 * sum(entry.size for entry in _cache.entries(cache))
    monkeypatch.setenv("KERNEL_MLIR_CACHE_MB", str(limit / 2**20))
    activation(64)
    assert sum(entry.size for entry in _cache.entries(cache)) <= limit
    assert activation(16) == activation(64) == {"cache"}
    assert activation(32) == {"compiled"}


def test_names_do_not_reach_paths(cache, tmp_path):
    source = tmp_path / "..evil name.mlir"
    source.write_text((EXAMPLES / "activation.mlir").read_text().replace("@silu_and_mul", '@"../../../out\\0A"'))
    km.compile(source.read_text())(torch.ones(2, 1536, dtype=torch.bfloat16))
    assert main(["build", str(source), "-o", str(cache / "bundles")]) == 0
    assert all(re.fullmatch(r"[\w-]+(\.\w+)?", path.name) for path in cache.rglob("*"))
    assert sorted(tmp_path.iterdir()) == [source, cache]


def test_the_folder_follows_the_environment(monkeypatch, tmp_path):
    monkeypatch.delenv("KERNEL_MLIR_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert _cache.folder() == tmp_path / "kernel-mlir"
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert _cache.folder() == tmp_path / ".cache/kernel-mlir"


def test_the_command_shows_lists_and_clears(cache, capsys):
    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out

    activation()
    assert f"{cache}: 1 entries" in run()
    assert "GPU 0" in run() if torch.cuda.is_available() else "none: " in run()
    assert run("cache").split()[4:7] == ["sm_90a", "silu_and_mul", "1"]
    assert "removed 1 entries" in run("cache", "clear")
    assert run("cache", "list") == ""
