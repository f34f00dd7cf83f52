#!/usr/bin/env bash
# Sets up and builds. Then compiles each file to PTX, runs it on the GPU or else
# the simulator, and checks it against the CPU reference.
#
# usage: scripts/run.sh [FILE.mlir [KERNEL-RUN FLAGS...]]      (default: every example)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=${KERNEL_BUILD_DIR:-$root/build}

case ${1:-} in
-h | --help) exec sed -n '2,5s/^# \?//p' "$0" ;;
"") files=("$root"/examples/*.mlir) ;;
*)
  [ -f "$1" ] || { echo "error: there is no file $1" >&2 && exit 2; }
  files=("$1")
  shift
  ;;
esac

target=sm_90a
previous=
for flag in "$@"; do
  [[ $flag != --target=* ]] || target=${flag#*=}
  [ "$previous" != --target ] || target=$flag
  previous=$flag
done

"$root/scripts/setup.sh"
mkdir -p "$build/ptx"
for file in "${files[@]}"; do
  ptx=$build/ptx/$(basename "$file" .mlir).ptx
  echo "==> $file"
  "$build/bin/kernel-opt" "$file" --kernel-to-nvvm="target=$target" --emit=ptx -o "$ptx"
  echo "wrote PTX for $target to $ptx"
  "$build/bin/kernel-run" "$file" --check "$@"
done
echo "==> Done. For Python, use $build/venv/bin/python."
