// RUN: kernel-opt %s --split-input-file --verify-diagnostics

func.func @wide(%x: memref<4x8xf16>, %w: memref<8x5xf16>, %y: memref<4x8xf16>) {
  // expected-error @+1 {{a width from 2 to 4}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<8x5xf16>)
      outs(%y : memref<4x8xf16>)
  return
}

// -----

func.func @dynamic_channels(%x: memref<4x8xf16>, %w: memref<?x4xf16>, %y: memref<4x8xf16>) {
  // expected-error @+1 {{both static}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<?x4xf16>)
      outs(%y : memref<4x8xf16>)
  return
}

// -----

func.func @types(%x: memref<4x8xf16>, %w: memref<8x4xf16>, %y: memref<4x8xf32>) {
  // expected-error @+1 {{out has element type 'f32'; it must be 'f16'}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<8x4xf16>)
      outs(%y : memref<4x8xf32>)
  return
}

// -----

func.func @history(%x: memref<4x8xf16>, %w: memref<8x4xf16>, %y: memref<4x8xf16>, %s: memref<1x8x4xf16>) {
  // expected-error @+1 {{dimension 2 of conv_state is 4; it must be 3}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<8x4xf16>)
      outs(%y : memref<4x8xf16>) conv_state(%s : memref<1x8x4xf16>)
  return
}

// -----

func.func @flags(%x: memref<4x8xf16>, %w: memref<8x4xf16>, %y: memref<4x8xf16>, %f: memref<1xi8>) {
  // expected-error @+1 {{has has_initial_state, but no conv_state}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<8x4xf16>) has_initial_state(%f : memref<1xi8>)
      outs(%y : memref<4x8xf16>)
  return
}

// -----

func.func @padding(%x: memref<4x8xf16>, %w: memref<8x4xf16>, %y: memref<4x8xf16>) {
  // expected-error @+1 {{has pad_index, which needs state_indices}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<8x4xf16>)
      outs(%y : memref<4x8xf16>) {pad_index = 0}
  return
}

// -----

func.func @arguments(%x: memref<4x8xf16>, %w: memref<8x4xf16>, %y: memref<4x8xf16>) {
  // expected-error @+1 {{it must take 1 f32: the sum}}
  kernel.causal_conv1d ins(%x, %w : memref<4x8xf16>, memref<8x4xf16>)
      outs(%y : memref<4x8xf16>) activation {
  ^bb0(%a: f32, %b: f32):
    kernel.yield %a : f32
  }
  return
}

// -----

func.func @key_size(%qkv: memref<4x128xf16>, %z: memref<4x2x32xf16>, %g: memref<4x2xf32>, %w: memref<128x4xf16>,
    %rate: memref<2xf32>, %norm: memref<32xf32>) {
  // expected-error @+1 {{has key_size 0; it must be a multiple of 32 up to 256}}
  kernel.gated_delta_layer ins(%qkv, %z, %g, %g : memref<4x128xf16>, memref<4x2x32xf16>, memref<4x2xf32>, memref<4x2xf32>)
      weights(%w, %rate, %rate, %norm : memref<128x4xf16>, memref<2xf32>, memref<2xf32>, memref<32xf32>)
      outs(%z : memref<4x2x32xf16>) {key_size = 0}
  return
}

// -----

func.func @three_key_heads(%qkv: memref<4x256xf16>, %z: memref<4x2x32xf16>, %g: memref<4x2xf32>, %w: memref<256x4xf16>,
    %rate: memref<2xf32>, %norm: memref<32xf32>) {
  // expected-error @+1 {{for each key head, whose number must divide the 2 heads of z}}
  kernel.gated_delta_layer ins(%qkv, %z, %g, %g : memref<4x256xf16>, memref<4x2x32xf16>, memref<4x2xf32>, memref<4x2xf32>)
      weights(%w, %rate, %rate, %norm : memref<256x4xf16>, memref<2xf32>, memref<2xf32>, memref<32xf32>)
      outs(%z : memref<4x2x32xf16>) {key_size = 32}
  return
}

// -----

func.func @eps(%qkv: memref<4x128xf16>, %z: memref<4x2x32xf16>, %g: memref<4x2xf32>, %w: memref<128x4xf16>,
    %rate: memref<2xf32>, %norm: memref<32xf32>) {
  // expected-error @+1 {{it must be finite and at least 0}}
  kernel.gated_delta_layer ins(%qkv, %z, %g, %g : memref<4x128xf16>, memref<4x2x32xf16>, memref<4x2xf32>, memref<4x2xf32>)
      weights(%w, %rate, %rate, %norm : memref<128x4xf16>, memref<2xf32>, memref<2xf32>, memref<32xf32>)
      outs(%z : memref<4x2x32xf16>) {key_size = 32, eps = -1.0 : f32}
  return
}

// -----

func.func @lower_bound(%x: memref<4x1x32xf16>, %y: memref<4x1x32xf16>) {
  // expected-error @+1 {{has lower_bound, but not gate = raw}}
  kernel.delta_rule ins(%x, %x, %x : memref<4x1x32xf16>, memref<4x1x32xf16>, memref<4x1x32xf16>)
      outs(%y : memref<4x1x32xf16>) {lower_bound = -5.0 : f32}
  return
}
