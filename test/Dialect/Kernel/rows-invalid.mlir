// RUN: kernel-opt %s --split-input-file --kernel-configure=target=sm_80 --verify-diagnostics

func.func @varying(%x: memref<4x8xf32>, %y: memref<4x1xf32>) {
  kernel.rows ins(%x : memref<4x8xf32>) outs(%y : memref<4x1xf32>) body {
  ^bb0(%value: f32):
    // expected-error @+1 {{gives output 0 a value that varies along the row, but that output has one column}}
    kernel.results %value : f32
  }
  return
}

// -----

// expected-note @+1 {{columns comes from input}}
func.func @widths(%x: memref<4x8xf32>, %y: memref<4x9xf32>) {
  // expected-error @+1 {{dimension 1 of out is 9; it must be columns = 8}}
  kernel.rows ins(%x : memref<4x8xf32>) outs(%y : memref<4x9xf32>) body {
  ^bb0(%value: f32):
    kernel.results %value : f32
  }
  return
}

// -----

func.func @scalar(%x: memref<f32>) {
  // expected-error @+1 {{each must have a last dimension}}
  kernel.rows ins(%x : memref<f32>) outs(%x : memref<f32>) body {
  ^bb0(%value: f32):
    kernel.results %value : f32
  }
  return
}

// -----

func.func @arguments(%x: memref<8xf32>) {
  // expected-error @+1 {{it must take 1 f32: one for each input}}
  kernel.rows ins(%x : memref<8xf32>) outs(%x : memref<8xf32>) body {
  ^bb0(%value: f32, %other: f32):
    kernel.results %value : f32
  }
  return
}

// -----

func.func @results(%x: memref<8xf32>) {
  kernel.rows ins(%x : memref<8xf32>) outs(%x : memref<8xf32>) body {
  ^bb0(%value: f32):
    // expected-error @+1 {{it must give 1 f32: one for each output}}
    kernel.results %value, %value : f32, f32
  }
  return
}

// -----

func.func @threads(%x: memref<8xf32>) {
  // expected-error @+1 {{has a tile of 48 threads; it must be a power of two up to 1024}}
  kernel.rows ins(%x : memref<8xf32>) outs(%x : memref<8xf32>) {tile = #kernel.row_tile<threads = 48>} body {
  ^bb0(%value: f32):
    kernel.results %value : f32
  }
  return
}

// -----

func.func @reduce_elsewhere(%x: memref<8xf32>) {
  kernel.activation ins(%x : memref<8xf32>) outs(%x : memref<8xf32>) body {
  ^bb0(%value: f32):
    // expected-error @+1 {{expects parent op 'kernel.rows'}}
    %sum = kernel.reduce add %value
    kernel.yield %sum : f32
  }
  return
}

// -----

func.func @collision(%x: memref<4x4xf32>, %y: memref<7xf32>) {
  // expected-error @+1 {{so threads could collide}}
  kernel.plain ins(%x : memref<4x4xf32>) outs(%y : memref<7xf32>)
      {maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>]} body {
  ^bb0(%i: index, %j: index, %value: f32, %old: f32):
    kernel.results %value : f32
  }
  return
}

// -----

func.func @maps(%y: memref<7xf32>) {
  // expected-error @+1 {{one map for each input and output}}
  kernel.plain outs(%y : memref<7xf32>) {maps = []} body {
  ^bb0(%i: index, %old: f32):
    kernel.results %old : f32
  }
  return
}
