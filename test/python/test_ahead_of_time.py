import shutil
import warnings

import kernel_mlir as km
import pytest
import torch
from kernel_mlir import _ahead_of_time
from kernel_mlir.__main__ import main
from oracle import BF16, assert_within_ulp, gated
from support import EXAMPLES, ROOT, origins, restart

SCRIPT = """
import kernel_mlir as km, torch
km.gelu_and_mul(torch.empty(1, 80, dtype=torch.bfloat16))
"""


@pytest.fixture
def build(cache, tmp_path, capsys):
    (tmp_path / "calls.py").write_text(SCRIPT)

    def run(*arguments, status=0):
        files = [tmp_path / "calls.py", EXAMPLES / "activation.mlir"]
        assert main(["build", *map(str, [*files, *arguments, "-o", tmp_path / "bundles"])]) == status
        restart()
        return "".join(capsys.readouterr())

    return run


def test_a_server_runs_from_bundles_alone(build, cache, tmp_path, simulator):
    assert "2 written" in build("--targets=sm_80,9.0")
    x = torch.randn(7, 80).to(BF16)
    for target in ("sm_80", "sm_90a"):
        # The cache has these kernels too, but comes second.
        with km.options(prebuilt=tmp_path / "bundles", compile=False, target=target):
            assert_within_ulp(km.gelu_and_mul(x), gated(x, "gelu"), slack=1e-6)
            assert origins(km.gelu_and_mul, x) == {"prebuilt"}
            module = km.compile((EXAMPLES / "activation.mlir").read_text())
            assert origins(module, torch.ones(2, 1536, dtype=BF16)) == {"prebuilt"}
            with pytest.raises(km.NotCompiledError, match="compiling is forbidden"):
                km.silu_and_mul(x)


@pytest.mark.parametrize("target", ["sm_86", "sm_89"])
def test_sm_80_bundles_serve_later_cards_where_they_fit(build, cache, tmp_path, simulator, target):
    large = 'km.gemm(*[torch.ones(64, 64).half()] * 2, config={"m": 128, "n": 128, "k": 64, "stages": 4})'
    (tmp_path / "calls.py").write_text(SCRIPT + large)
    build("--targets=sm_80")
    shutil.rmtree(cache)
    x = torch.randn(7, 80).to(BF16)
    with km.options(prebuilt=tmp_path / "bundles", target=target):
        assert origins(km.gelu_and_mul, x) == {"prebuilt"}
        assert_within_ulp(km.gelu_and_mul(x), gated(x, "gelu"), slack=1e-6)
        with km.options(compile=False), pytest.raises(ValueError, match=r"for sm_80 needs 131072 bytes .* has 101376"):
            eval(large)
    with km.options(prebuilt=tmp_path / "bundles", target="sm_90a"):
        assert origins(km.gelu_and_mul, x) == {"compiled"}


def test_only_what_changed_is_rewritten(build, cache, tmp_path):
    build()
    shutil.rmtree(cache)
    assert "0 written, 2 unchanged" in build()
    (tmp_path / "calls.py").write_text(SCRIPT + "km.softcap_out(torch.ones(1, 8), 30.0)")
    assert "1 written, 2 unchanged" in build()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_the_same_module(build, tmp_path, encoding):
    path = tmp_path / "saved.mlir"
    path.write_text((EXAMPLES / "activation.mlir").read_text(), encoding, newline="\r\n")
    assert "2 written" in build(path)
    assert "version1.mlirbc is not MLIR text" in build(ROOT / "test/formats/Inputs/version1.mlirbc", status=1)


def test_a_refused_module_fails_the_build_but_not_the_rest(build, tmp_path):
    (tmp_path / "wrong.mlir").write_text("nonsense")
    output = build(tmp_path / "wrong.mlir", status=1)
    assert "2 written, 0 unchanged, 1 failed" in output
    assert "error: wrong-" in output
    assert "the targets are" in build("--targets=sm_61", status=1)


@pytest.mark.parametrize(("position", "words"), [(8, "newer than this runtime"), (500, "damaged")])
def test_a_bad_bundle_is_named(build, tmp_path, simulator, position, words):
    build()
    path = next((tmp_path / "bundles").glob("gelu*"))
    data = bytearray(path.read_bytes())
    data[position] += 1
    path.write_bytes(data)
    with km.options(prebuilt=path.parent), pytest.raises(ValueError, match=f"{path.name}: .*{words}"):
        km.gelu_and_mul(torch.ones(1, 80, dtype=BF16))


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_machine_code_on_request(build, tmp_path):
    build("--cubin")
    (program,) = km._native.read_bundle(next((tmp_path / "bundles").iterdir()).read_bytes())
    assert {image.cubin[:4] for image in program.images} == {b"\x7fELF"}


def test_the_example_names_32_variants():
    assert len(_ahead_of_time.collect([EXAMPLES / "delta_rule_variants.py"])) == 32


def test_a_released_bundle_warns_once_of_its_race_and_gains_the_overlap_check(cache, tmp_path, simulator):
    stored = ROOT / "test/formats/Inputs"
    source = (stored / "version1.mlir").read_text()
    shutil.copy(stored / "version1.delta.bundle", tmp_path / f"old{km._programs.bundle_suffix(source)}")
    q, k, v = torch.zeros(3, 8, 1, 64, dtype=torch.float16)
    gates, state, starts = torch.zeros(8, 1), torch.zeros(1, 1, 64, 64), torch.tensor([0, 8], dtype=torch.int32)
    with km.options(prebuilt=tmp_path, compile=False):
        with pytest.warns(RuntimeWarning, match=r"old-\w+\.bundle: .*has a race.*rebuild"):
            km.compile(source)
        restart()
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            prefill = km.compile(source)
        with pytest.raises(ValueError, match="output overlaps v"):
            prefill(q, k, v, gates, gates, state, starts, v, state)
        with pytest.raises(km.LaunchError, match="missing proxy fence"):
            prefill(q, k, v, gates, gates, state, starts, torch.empty_like(v), state)


def test_a_bundle_is_written_through_a_link(build, tmp_path):
    build()
    link = next((tmp_path / "bundles").iterdir())
    data, target = link.read_bytes(), link.rename(tmp_path / "shared.bundle")
    target.write_bytes(b"stale")
    link.symlink_to("../shared.bundle")
    assert "1 written, 1 unchanged" in build()
    assert link.is_symlink()
    assert target.read_bytes() == data
