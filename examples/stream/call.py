"""Calls a library made of linear.mlir. On a GPU, the call is captured in a CUDA graph and replayed."""

import argparse
import ctypes
from pathlib import Path

import kernel_mlir
import torch


def memref(tensor: torch.Tensor) -> list[ctypes.c_int64]:
    """As MLIR passes one: two pointers, an offset, the extents and the strides."""
    return [ctypes.c_int64(n) for n in (tensor.data_ptr(), tensor.data_ptr(), 0, *tensor.shape, *tensor.stride())]


def check(library: ctypes.CDLL, device: str, rows: int, start: int) -> None:
    x, weights = (torch.randn(shape, device=device).half() for shape in [(rows, 256), (start + 384 * 256,)])
    y = x.new_zeros(rows, 384)

    def linear(stream: int) -> None:
        library.linear(ctypes.c_void_p(stream), *memref(x), *memref(weights), ctypes.c_int64(start), *memref(y))

    if device == "cuda":
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            linear(torch.cuda.current_stream().cuda_stream)
        x.normal_()
        graph.replay()
        replayed = y.clone()
        y.zero_()
        linear(torch.cuda.current_stream().cuda_stream)
        assert torch.equal(y, replayed)
    else:
        linear(0)
    expected = x.float() @ weights[start:].view(384, 256).float().T
    torch.testing.assert_close(y, expected.half(), atol=1e-3, rtol=2e-3)
    print(f"{rows} rows, weights at {start}: right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--simulated", action="store_true", help="the library was made with simulate=true")
    args = parser.parse_args()
    # This defines kernelMlirEnqueue for the host's library.
    ctypes.CDLL(str(Path(kernel_mlir.__file__).with_name("libkernel_mlir.so")), ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(str(args.library.resolve()))
    for rows, start in [(5, 4096), (70, 4096), (70, 3)]:
        check(library, "cpu" if args.simulated else "cuda", rows, start)


if __name__ == "__main__":
    main()
