"""Switches Qwen3.5 layers to kernel-mlir, checks the outputs, and times prefill before and after.

The layers have the 9B model's sizes and random weights. With no GPU, --tiny runs a
small model on the reference backend. Install fla-core for a fair "before".
"""

import argparse
import copy
import importlib.util
import statistics
import time

import kernel_mlir as km
import torch
from transformers import Qwen3_5TextConfig, Qwen3_5TextModel

REAL = {"hidden_size": 4096, "intermediate_size": 12288, "linear_num_key_heads": 16, "linear_num_value_heads": 32}
TINY = {"hidden_size": 128, "intermediate_size": 256, "linear_num_key_heads": 1, "linear_num_value_heads": 2}
TOLERANCE = 3e-2


def prefill(model, tokens):
    """Returns the hidden states, and the seconds that they took."""
    wait = torch.cuda.synchronize if tokens.is_cuda else lambda: None
    wait()
    start = time.perf_counter()
    hidden = model(tokens).last_hidden_state
    wait()
    return hidden, time.perf_counter() - start


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=8192)
    parser.add_argument("--tiny", action="store_true")
    args = parser.parse_args()
    if not args.tiny and not torch.cuda.is_available():
        parser.error("there is no GPU; try --tiny --tokens 100")

    torch.manual_seed(0)
    with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
        # Three delta-rule layers and one of full attention: the pattern that the model repeats.
        config = Qwen3_5TextConfig(vocab_size=1024, num_hidden_layers=4, **(TINY if args.tiny else REAL))
        before = Qwen3_5TextModel(config).bfloat16().eval()
        tokens = torch.randint(config.vocab_size, (1, args.tokens))
    after = km.accelerate(copy.deepcopy(before))

    expected, actual = (prefill(model, tokens)[0].float() for model in (before, after))
    error = ((actual - expected).norm() / expected.norm()).item()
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
