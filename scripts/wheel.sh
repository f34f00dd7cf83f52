#!/usr/bin/env bash
# Packs a wheel from an existing build folder, in seconds, at that build's flags.
# `pip wheel .` makes a Release build of its own.
#
# usage: scripts/wheel.sh [--manylinux] [OUTPUT_FOLDER]
#
#   --manylinux  for any Linux with glibc 2.28 or later, and not only this one
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=${KERNEL_BUILD_DIR:-$root/build}
is_portable=
if [ "${1:-}" = --manylinux ]; then
  is_portable=1
  shift
fi
if [[ $# -gt 1 || ${1:-} == -* ]]; then
  echo "usage: scripts/wheel.sh [--manylinux] [OUTPUT_FOLDER]" >&2
  exit 2
fi
output=${1:-$root/dist}
python=$(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")
python=${python:-python3}

cmake --build "$build" --target kernel-python
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -r "$root"/{pyproject.toml,LICENSE,python} "$stage"
cmake --install "$build" --component python --strip --prefix "$stage/python" >/dev/null
[ -z "$is_portable" ] || "$python" "$root/scripts/manylinux.py" "$build" "$stage/python/kernel_mlir"
"$python" -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$stage/dist" \
  -Cwheel.cmake=false -Cwheel.platlib=true "$stage"
mkdir -p "$output"
if [ -n "$is_portable" ]; then
  PATH=$(dirname "$python"):$PATH "$python" -m auditwheel repair --only-plat --plat manylinux_2_28_x86_64 \
    --wheel-dir "$output" "$stage"/dist/*.whl
else
  mv "$stage"/dist/*.whl "$output"
fi
ls -l "$output"/kernel_mlir-*.whl
