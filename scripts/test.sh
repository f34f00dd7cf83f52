#!/usr/bin/env bash
# Sets up, builds, and runs every test and linter. See `scripts/test.sh --help`.
set -uo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export KERNEL_BUILD_DIR=${KERNEL_BUILD_DIR:-$root/build}

# A wrong flag is worth knowing about before a long build.
if command -v python3 >/dev/null; then
  python3 "$root/scripts/stages.py" --only-parse "$@" || exit
  [[ " $* " != *" -h "* && " $* " != *" --help "* ]] || exit 0
fi
if ! "$root/scripts/setup.sh" --tests; then
  echo "0 passed, 1 failed"
  exit 1
fi
exec "$KERNEL_BUILD_DIR/venv/bin/python" "$root/scripts/stages.py" "$@"
