"""Links a build's objects again for glibc 2.28, with the C++ runtime inside. scripts/wheel.sh calls this.

usage: python scripts/manylinux.py BUILD PACKAGE

The library and the tools replace those in the folder PACKAGE. Nothing is compiled again, so it takes seconds.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLCHAIN = ("sysroot_linux-64=2.28", "libstdcxx-devel_linux-64=14", "libgcc-devel_linux-64=14")
LIBRARY = "libkernel_mlir.so"
# manylinux has no zstd. Only LLVM's writer of ELF objects calls it, and we write PTX.
ZSTD = ("CCtx_setParameter", "compress2", "compressBound", "createCCtx", "freeCCtx", "isError")


def install_toolchain(prefix: Path) -> None:
    if (prefix / "complete").exists():
        return
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if not conda:
        sys.exit("error: the manylinux wheel takes glibc 2.28 from conda-forge; install micromamba, mamba or conda")
    print(f"==> Installing from conda-forge in {prefix}: {' '.join(TOOLCHAIN)}", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    channel = ("--override-channels", "-c", "conda-forge")
    subprocess.run([conda, "create", "-q", "-y", "-p", prefix, *channel, *TOOLCHAIN], check=True)
    (prefix / "complete").touch()


def link_command(build: Path, target: str) -> list[str]:
    """Without its output. CMake writes it as `: && COMMAND && :`."""
    line = subprocess.check_output(["ninja", "-C", build, "-t", "commands", "-s", target], text=True)
    words = shlex.split(line.split(" && ")[1].replace(r"\$", "$"))
    output = words.index("-o")
    return [word for word in words[:output] + words[output + 2 :] if "--dependency-file" not in word]


def relink(build: Path, package: Path) -> None:
    prefix = build / "manylinux"
    install_toolchain(prefix)
    sysroot, (gcc,) = prefix / "x86_64-conda-linux-gnu/sysroot", prefix.glob("lib/gcc/*/*")
    old = [f"--sysroot={sysroot}", f"-B{gcc}", f"-B{sysroot}/usr/lib64", f"-L{gcc}", f"-L{sysroot}/usr/lib64", "-s"]

    with tempfile.TemporaryDirectory() as folder:
        linker, *inputs = link_command(build, f"lib/{LIBRARY}")
        additions = Path(folder, "OldGlibc.o")
        source = ROOT / "python/native/OldGlibc.cpp"
        headers = ["-nostdinc++", f"-isystem{gcc}/include/c++", f"-isystem{gcc}/include/c++/x86_64-conda-linux-gnu"]
        subprocess.run([linker, old[0], *headers, "-O2", "-fPIC", "-c", source, "-o", additions], check=True)
        inputs = [word for word in inputs if "libzstd" not in word]
        inputs += [additions, "-static-libstdc++", "-lpthread", *(f"-Wl,--defsym=ZSTD_{name}=0" for name in ZSTD)]
        subprocess.run([linker, *old, *inputs, "-o", package / LIBRARY], cwd=build, check=True)

    for tool in (package / "bin").iterdir():
        linker, *inputs = link_command(build, f"python/kernel_mlir/bin/{tool.name}")
        inputs = [word for word in inputs if not word.endswith((".a", ".so"))]
        subprocess.run([linker, *old, *inputs, package / LIBRARY, "-o", tool], cwd=build, check=True)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    relink(*(Path(argument).resolve() for argument in sys.argv[1:]))
