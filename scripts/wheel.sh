#!/usr/bin/env bash
# Packs a wheel from an existing build folder, in seconds. `pip wheel .` gives
# the same wheel from a build of its own.
#
# usage: scripts/wheel.sh [OUTPUT_FOLDER]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=${KERNEL_BUILD_DIR:-$root/build}
output=${1:-$root/dist}
python=$(sed -n 's/^Python_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt")

cmake --build "$build" --target kernel-python
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
cp -r "$root"/{pyproject.toml,LICENSE,python} "$stage"
cmake --install "$build" --component python --strip --prefix "$stage/python" >/dev/null
"${python:-python3}" -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$output" \
  -Cwheel.cmake=false -Cwheel.platlib=true "$stage"
ls -l "$output"/kernel_mlir-*.whl
