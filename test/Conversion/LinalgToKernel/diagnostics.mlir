// What is slow gets a remark, and what cannot run an error, at its own line.

// RUN: kernel-opt %s --split-input-file --kernel-to-nvvm=target=sm_80 --emit=bundle --verify-diagnostics -o /dev/null

func.func @integers(%x: tensor<4x4xi32>, %y: memref<4x4xi32>) {
  %buffer = bufferization.to_buffer %x read_only : tensor<4x4xi32> to memref<4x4xi32>
  // expected-remark @+1 {{linalg.matmul gets a plain kernel}}
  linalg.matmul ins(%buffer, %buffer : memref<4x4xi32>, memref<4x4xi32>) outs(%y : memref<4x4xi32>)
  return
}

// -----

func.func @collision(%x: memref<4x4xf32>, %y: memref<7xf32>) {
  // expected-error @+1 {{linalg.generic cannot run on the GPU: it writes through the map}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
                  iterator_types = ["parallel", "parallel"]} ins(%x : memref<4x4xf32>) outs(%y : memref<7xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  return
}

// -----

func.func @branch(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{linalg.generic cannot run on the GPU: 'scf.if' op is not allowed}}
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%old: f32):
    %isNumber = arith.cmpf ord, %old, %old : f32
    %new = scf.if %isNumber -> f32 {
      %0 = math.exp %old : f32
      scf.yield %0 : f32
    } else {
      scf.yield %old : f32
    }
    linalg.yield %new : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @other_float(%x: tensor<4xf32>) -> tensor<4xf8E5M2> {
  // expected-error @+1 {{cannot run on the GPU: it cannot read or write elements of type 'f8E5M2'}}
  %y = arith.truncf %x : tensor<4xf32> to tensor<4xf8E5M2>
  return %y : tensor<4xf8E5M2>
}

// -----

func.func @read_on_the_host(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{tensor.extract cannot be part of a launch plan}}
  %first = tensor.extract %x[%c0] : tensor<4xf32>
  %y = linalg.fill ins(%first : f32) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @shape_from_data(%x: tensor<?xf32>, %shape: tensor<2xi64>) -> tensor<?x?xf32> {
  // expected-error @+1 {{tensor.reshape cannot run: its extents are a tensor's values}}
  %y = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

func.func @loop(%x: tensor<8xf32>, %count: index) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{scf.for cannot run: a launch plan has no loops}}
  %y = scf.for %i = %c0 to %count step %c1 iter_args(%old = %x) -> tensor<8xf32> {
    %new = math.tanh %old : tensor<8xf32>
    scf.yield %new : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}

// -----

func.func @gather(%x: tensor<8xf32>, %at: tensor<3x1xi32>) -> tensor<3xf32> {
  // expected-error @+1 {{tensor.gather cannot run: it has no lowering from tensors to memory}}
  %y = tensor.gather %x[%at] gather_dims([0]) : (tensor<8xf32>, tensor<3x1xi32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

func.func @elided(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{the module has no values for the constant dense_resource<__elided__>}}
  %w = arith.constant dense_resource<__elided__> : tensor<4xf32>
  %y = arith.addf %x, %w : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @short_constant(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{the constant dense_resource<w> has 4 bytes; its type needs 16}}
  %w = arith.constant dense_resource<w> : tensor<4xf32>
  %y = arith.addf %x, %w : tensor<4xf32>
  return %y : tensor<4xf32>
}
{-# dialect_resources: { builtin: { w: "0x040000000000803F" } } #-}

// -----

func.func @softmax_of_integers(%x: tensor<8x64xi8>) -> tensor<8x64xi8> {
  // expected-error @+1 {{linalg.softmax cannot run: its input and output must both be f16, bf16, f32 or f64}}
  %y = linalg.softmax dimension(1) ins(%x : tensor<8x64xi8>) outs(%x : tensor<8x64xi8>) -> tensor<8x64xi8>
  return %y : tensor<8x64xi8>
}
