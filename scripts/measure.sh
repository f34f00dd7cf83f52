#!/usr/bin/env bash
# Measures every figure in the manual, on a GPU, with the `python` that is on the
# PATH. Flags go to `python -m benchmarks`.
#
# usage: scripts/measure.sh FOLDER [FLAGS...]
set -uo pipefail
folder=$(realpath -m "${1:?usage: scripts/measure.sh FOLDER [FLAGS...]}")
shift
cd "$(dirname "$0")/.."
mkdir -p "$folder"

status=0
python -m benchmarks all --output "$folder" "$@" || status=1
python -m benchmarks gemm_rows --output "$folder" "$@" || status=1
python -m benchmarks gemm gated_gemm --cases '^(gated )?gemm' --autotune --peers none --output "$folder/autotuned" "$@" || status=1
python -m benchmarks.triton_translation --output "$folder" || status=1
python -m benchmarks.overheads --fla --output "$folder" || status=1
python examples/accelerate_qwen.py | tee "$folder/qwen.txt" || status=1
python examples/accelerate_qwen.py --experts | tee "$folder/qwen-experts.txt" || status=1
exit $status
