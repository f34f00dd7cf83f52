// The reference converts between 16-bit floats and e4m3, as the GPU does.
// RUN: kernel-run %s --backend=simulator --target=sm_89 --check

// A mistake in the body that a named op implies is reported at the op.
// RUN: sed 's/xf8E4M3FN/xbf16/g' %s | not kernel-run - --backend=simulator 2>&1 | FileCheck %s

!small = tensor<8x64xf8E4M3FN>

func.func @narrowing(%x: tensor<8x64xf16>, %y: !small) -> !small {
  // CHECK: <stdin>:[[@LINE+1]]:{{.*}} error:
  %z = linalg.copy ins(%x : tensor<8x64xf16>) outs(%y : !small) -> !small
  return %z : !small
}
