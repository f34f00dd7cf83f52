#!/usr/bin/env bash
# Builds the compiler, runtime and simulator under ASan and UBSan, and gives
# them damaged input. An input that fails is printed, or kept in
# build/sanitized/found.
#
# usage: scripts/fuzz.sh [SEED [SCALE]]      (SCALE multiplies the length of each run)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=${KERNEL_BUILD_DIR:-$root/build}
sanitized=$build/sanitized
seed=$((${1:-0} + 1))
scale=${2:-1}

mlir=$(sed -n 's/^MLIR_DIR:[A-Z]*=//p' "$build/CMakeCache.txt")
cmake -S "$root" -B "$sanitized" -G Ninja --log-level=WARNING -DKERNEL_SANITIZE=ON "-DMLIR_DIR=$mlir" >/dev/null
cores=$(env -u OMP_NUM_THREADS nproc) # nproc obeys that variable, which the test runner sets to 1.
cmake --build "$sanitized" --parallel "$cores" --target fuzzers kernel-run | { grep -v '^\[' || true; }

# MLIR's own libraries are not instrumented, and share allocators and containers with code that is.
export ASAN_OPTIONS=allow_user_poisoning=0:detect_container_overflow=0
export UBSAN_OPTIONS=print_stacktrace=1
export PATH=$sanitized/bin:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$sanitized/found" "$work"/{bundle,npy}
cp -r "$root"/test/Fuzz/Inputs/* "$work"

bundle=$root/test/formats/Inputs/version1.bundle
head -c 200 "$bundle" >"$work/bundle/start"
tail -c +33 "$bundle" | sed -n 1p >"$work/bundle/manifest"
python3 "$root/test/tools/Inputs/npy.py" "$work/npy/c" "<f4" C 2,3 "[0] * 6"
python3 "$root/test/tools/Inputs/npy.py" "$work/npy/fortran" ">i8" F 1,2,2 "[0] * 4"
"$build/bin/kernel-opt" "$root/examples/activation.mlir" --kernel-to-nvvm=target=sm_90a --emit=ptx |
  sed -E 's/\.entry \w+/.entry probe/' >"$work/ptx/activation"

fuzz() {
  if "fuzz-$1" "$work/$1" -seed="$seed" -runs=$(($2 * scale)) -timeout=60 -artifact_prefix="$sanitized/found/$1-" \
    >"$work/$1.log" 2>&1; then
    echo "$1: $(grep DONE "$work/$1.log")"
  else
    tail -n 80 "$work/$1.log" && false
  fi
}
parsers() {
  fuzz npy 100000
  fuzz bundle 5000
  fuzz ptx 4000
  fuzz attributes 2000
  KERNEL_MLIR_FUZZ_ROUNDS=$((400 * scale)) damage-simulator --gtest_brief=1
}

parsers &
status=0
python3 "$root/test/tools/Inputs/mutate.py" $((30 * scale)) "$seed" "$root"/examples/*.mlir || status=1
wait $! || status=1
exit $status
