"""Runs one small call of each schedule under NVIDIA's compute-sanitizer. Needs a Hopper GPU."""

import argparse
import concurrent.futures
import os
import subprocess
import sys

TOOLS = ("memcheck", "racecheck", "synccheck")
KERNELS = "regex=gemm|choices|list_tiles|delta|conv1d|activation|rows_|copy_(b?f16|e4m3|f32)"


def run_each_schedule() -> None:
    import kernel_mlir as km
    import torch

    def randn(*shape: int, dtype: torch.dtype = torch.float16) -> torch.Tensor:
        return torch.randn(shape, dtype=dtype).cuda()

    q, k = (torch.nn.functional.normalize(randn(400, 1, 128), dim=-1) for _ in range(2))
    gates, starts = randn(400, 2, dtype=torch.float32).sigmoid(), torch.tensor([0, 3, 3, 400]).cuda()
    delta = (q, k, randn(400, 2, 128), gates, gates, None, randn(3, 2, 128, 128, dtype=torch.float32), True, starts)
    for target in ("sm_90a", "sm_80", "sm_75"):
        with km.options(target=target):
            km.silu_and_mul(randn(33, 2 * 1001))
            km.silu_and_mul_block_quant(randn(33, 512))
            km.gemm(randn(200, 520), randn(328, 520).T, bias=randn(328))
            for width in (100, 4096, 20000):
                km.rms_norm(randn(5, width), randn(width), residual=randn(5, width))
            km.gemm(randn(131, 67), randn(67, 259))
            km.gemm(randn(70, 100, dtype=torch.float32), randn(100, 90, dtype=torch.float32))
            for config in ({"stages": 0}, {"stages": 2}):
                km.gated_gemm(randn(5, 520), randn(760, 520), config=config)
            km.chunk_gated_delta_rule(*delta, use_qk_l2norm_in_kernel=True, config={"segment": 2})
            km.chunk_gated_delta_rule(*delta, config={"chunk": 1})
            km.causal_conv1d(randn(400, 600), randn(600, 4), cu_seqlens=starts, conv_state=randn(3, 600, 3))
            layer = (randn(3, 512), randn(3, 2, 128), *randn(2, 3, 2), randn(512, 4), *randn(2, 2), randn(128))
            km.gated_delta_layer(*layer, conv_state=randn(3, 512, 3), state=delta[6], cu_seqlens=starts)
            km.chunk_gated_delta_rule(*delta[:3], randn(400, 2, 128).sigmoid(), *delta[4:])
            routes = randn(70, 5, dtype=torch.float32).topk(2)
            km.fused_experts(randn(70, 136), randn(5, 144, 136), randn(5, 136, 72), *routes)
    clusters = [{"m": 128, "n": 208, "cluster": 2}, {"m": 192, "n": 48, "swap": 1, "cluster_n": 4}]
    splits = [{"n": 64, "split_k": 4}, {"n": 24, "swap": 1, "split_k": 4}]
    for config in (*clusters, *splits, {"stream_k": 1}, {"m": 64, "ping_pong": 1}):
        km.gemm(randn(200, 520), randn(328, 520).T, config=config)
    km.chunk_gated_delta_rule(*delta, config={"value_slice": 128, "segment": 2})
    km.chunk_gated_delta_rule(*delta, config={"segment": 2, "warm_up": 1})
    km.chunk_gated_delta_rule(*delta, batch_invariant=True)
    torch.cuda.synchronize()


def is_clean(tool: str) -> bool:
    flags = [f"--tool={tool}", f"--kernel-name={KERNELS}", "--error-exitcode=1", "--print-limit=100"]
    # With a caching allocator, an access past a tensor would land in another.
    environment = os.environ | {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1"}
    command = ["compute-sanitizer", *flags, sys.executable, __file__, "--inside"]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(f"==> {tool}\n{done.stdout}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    if parser.parse_args().inside:
        run_each_schedule()
        return 0
    with concurrent.futures.ThreadPoolExecutor() as pool:
        return int(not all(list(pool.map(is_clean, TOOLS))))


if __name__ == "__main__":
    sys.exit(main())
