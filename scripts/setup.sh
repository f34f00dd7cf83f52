#!/usr/bin/env bash
# Installs what is missing, makes build/venv, and builds. It says what it will
# install first. run.sh and test.sh call it.
#
# usage: scripts/setup.sh [--tests]
#
#   MLIR_DIR          an MLIR 22 of your own: the folder that holds MLIRConfig.cmake
#   CC, CXX           compilers other than clang-22
#   KERNEL_BUILD_DIR  a build folder other than build/
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=${KERNEL_BUILD_DIR:-$root/build}
venv=$build/venv
# The tests run on the tvm-ffi and the Triton of requirements.txt, and some of them again on these.
newest_tvm_ffi=apache-tvm-ffi==0.1.16
newest_triton=triton==3.9.0
# The Triton translator is tested on its kernels. It stays out of the venv, where transformers would use it.
fla=(fla-core==0.6.2 einops==0.8.2)
# One example starts from it. It stays out of the venv too, so that nothing else can come to need it.
torch_mlir=(torch-mlir==20261001 ml_dtypes)
# Hopper's kernels are assembled with the oldest ptxas that runs them at full speed, and the newest.
assemblers=(nvidia-cuda-nvcc-cu12==12.4.131 nvidia-cuda-nvcc==13.5.37)
with_tests=$([ "${1:-}" = --tests ] && echo ON || echo OFF)

say() { printf '==> %s\n' "$*" >&2; }
fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}
have() { command -v "$1" >/dev/null; }
can_make_venv() { python3 -c 'import ensurepip' 2>/dev/null; }

no_llvm_22() {
  fail "apt has no $1. Add LLVM's own repository, and run this again:
    wget https://apt.llvm.org/llvm.sh && sudo bash llvm.sh 22
or take MLIR from conda-forge, and point to it:
    conda create -p ~/mlir -c conda-forge mlir=22 llvmdev=22 lit
    MLIR_DIR=~/mlir/lib/cmake/mlir CC=gcc CXX=g++ scripts/run.sh"
}

install_system_packages() {
  local wanted=(zlib1g-dev libzstd-dev) missing=() package sudo=()
  have cmake || wanted+=(cmake)
  have ninja || wanted+=(ninja-build)
  can_make_venv || wanted+=(python3-venv)
  [ -n "${CXX:-}" ] || wanted+=(clang-22 lld-22)
  if [ -n "${MLIR_DIR:-}" ]; then
    [ -f "$MLIR_DIR/MLIRConfig.cmake" ] || fail "MLIR_DIR is $MLIR_DIR, which holds no MLIRConfig.cmake"
  else
    wanted+=(libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools)
  fi
  [ "$with_tests" = OFF ] || wanted+=(libgtest-dev clang-format-22 clang-tidy-22 libclang-rt-22-dev git)

  if ! have apt-get; then
    say "There is no apt here, so these or their like must be installed: ${wanted[*]}"
    return
  fi
  for package in "${wanted[@]}"; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing with apt: ${missing[*]}"
  if [ "$(id -u)" != 0 ]; then
    have sudo || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  "${sudo[@]}" apt-get update -qq || say "apt-get update failed; using the package lists that are here"
  for package in "${missing[@]}"; do
    [[ $package != *-22* ]] || apt-cache show "$package" >/dev/null 2>&1 || no_llvm_22 "$package"
  done
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

has_module() { "$1" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$2'))" 2>/dev/null; }

# PyPI's plain torch is a CUDA build of several gigabytes, so only a machine with
# a GPU gets it.
install_pytorch() {
  local conda
  conda=$(command -v micromamba mamba conda | head -n 1 || true)
  rm -rf "$venv"
  if has_module python3 torch; then
    say "Making $venv, which sees python3's own PyTorch"
    python3 -m venv "$venv"
    python3 -c 'import importlib.util as u, pathlib; print(pathlib.Path(u.find_spec("torch").origin).parents[1])' \
      >"$(site_packages)/pytorch.pth"
  elif nvidia-smi -L >/dev/null 2>&1; then
    say "Installing PyTorch for CUDA from PyPI in $venv (several gigabytes)"
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install -q torch
  elif [ -n "$conda" ]; then
    say "Installing Python and PyTorch for the CPU from conda-forge in $venv"
    "$conda" create -q -y -p "$venv" --override-channels -c conda-forge python=3.12 pip numpy 'pytorch-cpu>=2.10' >/dev/null
  else
    say "Installing PyTorch for the CPU from download.pytorch.org in $venv"
    python3 -m venv "$venv"
    "$venv/bin/python" -m pip install -q torch --index-url https://download.pytorch.org/whl/cpu ||
      fail "could not install PyTorch; install it for python3, or install micromamba, and run this again"
  fi
}

site_packages() { "$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

# Takes a folder, and the packages that it is to hold.
install_apart() {
  local folder=$1
  shift
  [ "$(cat "$folder/installed.txt" 2>/dev/null)" != "$*" ] || return 0
  say "Installing with pip in $folder: $*"
  rm -rf "$folder"
  PIP_ROOT_USER_ACTION=ignore "$venv/bin/python" -m pip install -q --no-deps --target "$folder" "$@"
  echo "$*" >"$folder/installed.txt"
}

make_python_environment() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || fail "python3 must be 3.10 or later"
  has_module "$venv/bin/python" torch || install_pytorch
  if ! cmp -s "$root/scripts/requirements.txt" "$venv/requirements.txt"; then
    say "Installing with pip in $venv: $(grep -v '^#' "$root/scripts/requirements.txt" | xargs)"
    PIP_ROOT_USER_ACTION=ignore "$venv/bin/python" -m pip install -q -r "$root/scripts/requirements.txt"
    cp "$root/scripts/requirements.txt" "$venv"
  fi
  if [ "$with_tests" = ON ]; then
    install_apart "$venv/newest-tvm-ffi" "$newest_tvm_ffi"
    [ "$(uname)" != Linux ] || install_apart "$venv/newest-triton" "$newest_triton"
    install_apart "$venv/fla" "${fla[@]}"
    [ "$(uname -sm)" != "Linux x86_64" ] || install_apart "$venv/torch-mlir" "${torch_mlir[@]}"
    for assembler in "${assemblers[@]}"; do
      install_apart "$build/assemblers/${assembler#*==}" "$assembler"
    done
    "$venv/bin/python" "$root/scripts/engines.py" "$build/engines"
  fi
  echo "$build/python" >"$(site_packages)/kernel_mlir.pth"
}

# Takes any further options for CMake.
build_project() {
  local flags=("$@")
  [ "$with_tests" = OFF ] || flags+=(-DKERNEL_BUILD_TESTS=ON)
  [ -z "${MLIR_DIR:-}" ] || flags+=("-DMLIR_DIR=$MLIR_DIR")
  [ -f "$build/CMakeCache.txt" ] || flags+=(-G Ninja -DCMAKE_CXX_FLAGS=-O1 "-DKERNEL_BUILD_TESTS=$with_tests")
  cmake -S "$root" -B "$build" --log-level=WARNING "${flags[@]}" >&2
  cmake --build "$build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}" >&2
}

mkdir -p "$build"
if [ -f "$build/CMakeCache.txt" ]; then
  install_system_packages
  make_python_environment
  say "Building in $build"
else
  # Downloads leave the cores idle, so a first run builds all that needs no Python meanwhile.
  can_make_venv || install_system_packages
  make_python_environment &
  python_job=$!
  # After a failure, that job must not go on behind the next run's back.
  trap wait EXIT
  install_system_packages
  say "Building in $build"
  build_project -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON
  wait $python_job
fi
build_project -DCMAKE_DISABLE_FIND_PACKAGE_Python=OFF "-DPython_EXECUTABLE=$venv/bin/python"
