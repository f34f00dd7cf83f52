// The reference is up to date. If this fails, run scripts/reference.sh.
// RUN: rm -rf %t && %examples/../scripts/reference.sh %t/reference
// RUN: diff -r %t/reference %examples/../docs/reference

// The IR in the dialects' pages is valid.
// RUN: sed -n '/^```mlir/,/^```$/{/^```/!p}' %examples/../docs/kernel-dialect.md | kernel-opt | grep -q kernel.gemm
// RUN: sed -n '/^```mlir/,/^```$/{/^```/!p}' %examples/../docs/plan-dialect.md | kernel-opt | grep -q plan.launch
