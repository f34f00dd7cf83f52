import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import zipfile

import kernel_mlir as km
import pytest
from support import BUILD, EXAMPLES, ROOT, output_of

SYSTEM_LIBRARIES = ("ld-linux", "libc.", "libgcc_s.", "libm.", "libstdc++.", "libz.", "libzstd.")

CALL = """
import numpy, kernel_mlir as km
with km.options(backend="simulator"):
    print(km.__file__, km.gemm(*[numpy.ones((16, 16), numpy.float16)] * 2).max())
"""


@pytest.mark.skipif(not (BUILD / "CMakeCache.txt").exists(), reason="needs a build folder")
def test_the_wheel_is_small_and_self_contained(python, cache, tmp_path):
    subprocess.run([ROOT / "scripts/wheel.sh", tmp_path], check=True)
    (wheel,) = tmp_path.glob(f"kernel_mlir-{km.__version__}-py3-none-*.whl")
    assert wheel.stat().st_size < 50e6
    assert "kernel_mlir/py.typed" in zipfile.ZipFile(wheel).namelist()

    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "-t", site, wheel], check=True
    )
    assert output_of(python(CALL, PYTHONPATH=str(site), PATH="")) == f"{site}/kernel_mlir/__init__.py 16.0\n"

    (installed,) = importlib.metadata.distributions(path=[str(site)])
    for group in ("vllm.general_plugins", "sglang.srt.plugins"):
        (plugin,) = installed.entry_points.select(group=group)
        assert (site / plugin.module.replace(".", "/")).with_suffix(".py").exists()

    if importlib.util.find_spec("triton"):
        # Triton's library holds another LLVM, which this loads first.
        beside = output_of(python("import triton._C.libtriton" + CALL, PYTHONPATH=str(site), PATH=""))
        assert beside.endswith(" 16.0\n")

    library = site / "kernel_mlir/libkernel_mlir.so"
    dynamic = subprocess.check_output(["readelf", "-d", library], text=True).splitlines()
    needed = [line.partition("[")[2] for line in dynamic if "NEEDED" in line]
    assert needed
    assert [name for name in needed if not name.startswith(SYSTEM_LIBRARIES)] == []
    exported = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    assert {name[:10] for name in exported} == {"__tvm_ffi_", "kernelMlir"}

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)

    assert ".entry" in run(
        site / "bin/kernel-opt", EXAMPLES / "activation.mlir", "--kernel-to-nvvm=target=sm_80", "--emit=ptx"
    )
    assert "--lit-test" in run(site / "bin/kernel-lsp-server", "--help")
    package = library.parent
    flags = [f"-I{package}/include", f"-L{package}", "-lkernel_mlir", f"-Wl,-rpath,{package}"]
    run("cc", EXAMPLES / "c/compile_module.c", *flags, "-o", "host")
    run("./host", EXAMPLES / "activation.mlir", "sm_80", "a.bundle")
    run(
        site / "bin/kernel-run", "a.bundle", "--backend=simulator", "--check", f"--reference={EXAMPLES}/activation.mlir"
    )


@pytest.mark.skipif(not (BUILD / "build.ninja").exists(), reason="needs a build folder")
@pytest.mark.skipif(not any(map(shutil.which, ("micromamba", "mamba", "conda"))), reason="needs conda-forge")
def test_the_manylinux_wheel_runs_on_glibc_2_28(cache, tmp_path):
    subprocess.run([ROOT / "scripts/wheel.sh", "--manylinux", tmp_path], check=True)
    (wheel,) = tmp_path.glob("*-py3-none-manylinux_2_28_x86_64.whl")
    assert wheel.stat().st_size < 50e6
    site = tmp_path / "site"
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "-t", site, wheel], check=True
    )
    old = BUILD / "manylinux/x86_64-conda-linux-gnu/sysroot/lib64"

    def run(*command):
        loader = [old / "ld-2.28.so", "--inhibit-cache", "--library-path", f"{old}:{sys.prefix}/lib"]
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run([*loader, *command], env=environment, capture_output=True, text=True)

    if run(sys.executable, "-c", "import numpy").returncode:
        pytest.skip("this Python needs a newer glibc")
    refused = """
    try: km.compile("no_such_op")
    except km.CompileError: import os; print(os.confstr("CS_GNU_LIBC_VERSION"))
"""
    done = run(sys.executable, "-c", "import sys; sys.modules['torch'] = None" + CALL + refused)
    assert done.stdout == f"{site}/kernel_mlir/__init__.py 16.0\nglibc 2.28\n", done.stderr
    done = run(site / "kernel_mlir/bin/kernel-run", EXAMPLES / "gemm.mlir", "--backend=simulator", "--check")
    assert done.returncode == 0, done.stderr
