// A host's function that multiplies on its caller's stream, by weights that lie
// somewhere in a larger buffer. docs/embedding.md makes a library of it.

!weights = memref<384x256xf16, strided<[256, 1], offset: ?>>

func.func @linear(%stream: !gpu.async.token, %x: memref<?x256xf16>, %all: memref<?xf16>, %start: index,
                  %y: memref<?x384xf16>) {
  %w = memref.reinterpret_cast %all to offset: [%start], sizes: [384, 256], strides: [256, 1]
      : memref<?xf16> to !weights
  %done = kernel.enqueue async [%stream] {
    kernel.gemm ins(%x, %w : memref<?x256xf16>, !weights) outs(%y : memref<?x384xf16>) {transpose_b}
  }
  return
}
