"""Switches Qwen3.5 layers to kernel-mlir, checks the outputs, and times prefill before and after.

The layers have random weights, and the sizes of the 9B model or, with --experts, of 35B-A3B. With no GPU, --tiny runs a
small model on the reference backend. Install fla-core for a fair "before".
"""

import argparse
import contextlib
import copy
import importlib.util
import statistics
import time

import kernel_mlir as km
import torch
from transformers import AutoModel, Qwen3_5MoeTextConfig, Qwen3_5TextConfig

REAL = {
    Qwen3_5TextConfig: {"hidden_size": 4096, "intermediate_size": 12288},
    Qwen3_5MoeTextConfig: {"hidden_size": 2048, "moe_intermediate_size": 512, "num_experts": 256},
}
TINY = {"hidden_size": 128, "intermediate_size": 256, "moe_intermediate_size": 64, "num_experts": 16}
TOLERANCE = 3e-2


def prefill(model, tokens):
    """Returns the hidden states, and the seconds that they took."""
    wait = torch.cuda.synchronize if tokens.is_cuda else lambda: None
    wait()
    start = time.perf_counter()
    hidden = model(tokens).last_hidden_state
    wait()
    return hidden, time.perf_counter() - start


def difference(before: torch.nn.Module, after: torch.nn.Module, tokens: torch.Tensor) -> float:
    """Both models take the first one's routes. Random routers have many near ties, which any rounding would flip."""
    routes: list[object] = []
    with contextlib.ExitStack() as hooks:
        for old, new in zip(before.layers, after.layers):
            if hasattr(old.mlp, "experts"):
                hooks.enter_context(old.mlp.gate.register_forward_hook(lambda *call: routes.append(call[-1])))
                hooks.enter_context(new.mlp.gate.register_forward_hook(lambda *call: routes.pop(0)))
        expected, actual = (prefill(model, tokens)[0].float() for model in (before, after))
    return ((actual - expected).norm() / expected.norm()).item()


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=8192)
    parser.add_argument("--experts", action="store_true")
    parser.add_argument("--tiny", action="store_true")
    args = parser.parse_args()
    if not args.tiny and not torch.cuda.is_available():
        parser.error("there is no GPU; try --tiny --tokens 100")

    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        # Three delta-rule layers and one of full attention: the pattern that the model repeats.
        kind, key_heads = Qwen3_5MoeTextConfig if args.experts else Qwen3_5TextConfig, 1 if args.tiny else 16
        heads = {"linear_num_key_heads": key_heads, "linear_num_value_heads": 2 * key_heads}
        config = kind(vocab_size=1024, num_hidden_layers=4, **heads, **(TINY if args.tiny else REAL[kind]))
        before = AutoModel.from_config(config).bfloat16().eval()
        tokens = torch.randint(config.vocab_size, (1, args.tokens))
    after = km.accelerate(copy.deepcopy(before))

    error = difference(before, after, tokens)
    print(f"relative difference of the outputs: {error:.1e}")
    if not error < TOLERANCE:
        raise SystemExit(f"that is over {TOLERANCE}")

    rounds = [[prefill(model, tokens)[1] for model in (before, after)] for _ in range(1 if args.tiny else 21)]
    old, new = (1e3 * statistics.median(times) for times in zip(*rounds))
    baseline = "with" if importlib.util.find_spec("fla") else "without"
    print(f"prefill of {args.tokens} tokens through {config.num_hidden_layers} layers:")
    print(f"  before, {baseline} flash-linear-attention: {old:.2f} ms")
    print(f"  after: {new:.2f} ms ({old / new:.2f}x)")


if __name__ == "__main__":
    main()
