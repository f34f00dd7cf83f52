// RUN: kernel-opt %s --split-input-file --verify-diagnostics

func.func @odd_width(%input: memref<4x7xf16>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{is gated, so input must have an even width, not 7}}
  kernel.activation halves ins(%input : memref<4x7xf16>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @dynamic_width(%input: memref<4x16xf16>, %out: memref<4x?xf16>) {
  // expected-error @+1 {{it must have a static last dimension}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x?xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @no_dimensions(%input: memref<f16>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{input is 'memref<f16>'; it must have a static last dimension}}
  kernel.activation halves ins(%input : memref<f16>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @integers(%input: memref<4x16xi32>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{input has element type 'i32'; it must be one of 'f16', 'bf16', 'f32'}}
  kernel.activation halves ins(%input : memref<4x16xi32>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @out_type(%input: memref<4x16xf16>, %out: memref<4x8xf64>) {
  // expected-error @+1 {{out has element type 'f64'}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf64>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @out_width(%input: memref<4x16xf16>, %out: memref<4x9xf16>) {
  // expected-error @+1 {{dimension 1 of out is 9; it must be 8}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x9xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

// expected-note @+1 {{rows comes from input}}
func.func @out_rows(%input: memref<4x16xf16>, %out: memref<5x8xf16>) {
  // expected-error @+1 {{dimension 0 of out is 5; it must be rows = 4}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<5x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @out_rank(%input: memref<4x16xf16>, %out: memref<8xf16>) {
  // expected-error @+1 {{out has rank 1; its shape must be [rows, 8]}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @mixed(%input: tensor<4x16xf16>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{mixes tensors and memrefs}}
  kernel.activation halves ins(%input : tensor<4x16xf16>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @memory_space(%input: memref<4x16xf16, 3>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{input is in memory space 3}}
  kernel.activation halves ins(%input : memref<4x16xf16, 3>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @encoding(%input: tensor<4x16xf16, "sparse">, %out: memref<4x8xf16>) {
  // expected-error @+1 {{input has the encoding "sparse"}}
  kernel.activation halves ins(%input : tensor<4x16xf16, "sparse">) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @extra_shape(%input: memref<4x16xf16>, %out: memref<4x8xf16>, %extras: memref<1x2xf32>) {
  // expected-error @+1 {{dimension 1 of extras[0] is 2; it must be 8}}
  kernel.activation halves ins(%input : memref<4x16xf16>) extras(%extras : memref<1x2xf32>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32, %x2: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @step_zero(%input: memref<4x16xf16>, %out: memref<4x8xf16>, %expert_ids: memref<4xi32>) {
  // expected-error @+1 {{has expert_step 0; it must be at least 1}}
  kernel.activation halves ins(%input : memref<4x16xf16>) expert_ids(%expert_ids : memref<4xi32>) outs(%out : memref<4x8xf16>) {expert_step = 0} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @step_alone(%input: memref<4x16xf16>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{has an expert_step, but no expert_ids}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf16>) {expert_step = 2} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @few_ids(%input: memref<4x16xf16>, %out: memref<4x8xf16>, %expert_ids: memref<1xi32>) {
  // expected-error @+1 {{expert_ids has 1 entries; 4 rows at expert_step 3 need 2}}
  kernel.activation halves ins(%input : memref<4x16xf16>) expert_ids(%expert_ids : memref<1xi32>) outs(%out : memref<4x8xf16>) {expert_step = 3} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @float_ids(%input: memref<4x16xf16>, %out: memref<4x8xf16>, %expert_ids: memref<4xf32>) {
  // expected-error @+1 {{expert_ids has element type 'f32'}}
  kernel.activation halves ins(%input : memref<4x16xf16>) expert_ids(%expert_ids : memref<4xf32>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @group_alone(%input: memref<4x16xf16>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{needs both scales and group_size, or neither}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf16>) {group_size = 4} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @ragged_group(%input: memref<4x16xf16>, %out: memref<4x8xf16>, %scales: memref<4x2xf32>) {
  // expected-error @+1 {{has group_size 3; it must be a positive divisor of the width, 8}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf16>) scales(%scales : memref<4x2xf32>) {group_size = 3} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @wide_quantised(%input: memref<4x16xf16>, %out: memref<4x8xf16>, %scales: memref<4x2xf32>) {
  // expected-error @+1 {{has scales, so out must be f8E4M3FN, not 'f16'}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf16>) scales(%scales : memref<4x2xf32>) {group_size = 4} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @scales_shape(%input: memref<4x16xf16>, %out: memref<4x8xf8E4M3FN>, %scales: memref<4x4xf32>) {
  // expected-error @+1 {{dimension 1 of scales is 4; it must be 2}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf8E4M3FN>) scales(%scales : memref<4x4xf32>) {group_size = 4} body {
  ^bb0(%x0: f32, %x1: f32):
    kernel.yield %x0 : f32
  }
  return
}

// -----

func.func @arguments(%input: memref<4x16xf16>, %out: memref<4x8xf16>) {
  // expected-error @+1 {{body takes ('f32'); it must take 2 f32: the gate and up values}}
  kernel.activation halves ins(%input : memref<4x16xf16>) outs(%out : memref<4x8xf16>) body {
  ^bb0(%x0: f32):
    kernel.yield %x0 : f32
  }
  return
}
