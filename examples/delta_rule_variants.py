"""The 32 delta-rule variants that a server might need, to build ahead of time:

    python -m kernel_mlir build examples/delta_rule_variants.py -o bundles

Under that command a call is only noted, so small host tensors will do. Their types,
heads, head sizes and layouts must be the server's; their lengths need not be.
"""

import itertools

import kernel_mlir as km
import torch

TOKENS, SIZE = 64, 128
GROUPED_VALUES, GROUPED_QUERIES = (16, 16, 32), (32, 16, 16)

for dtype, heads, has_beta, has_gate, has_state in itertools.product(
    (torch.float16, torch.bfloat16), (GROUPED_VALUES, GROUPED_QUERIES), *[(False, True)] * 3
):
    km.chunk_gated_delta_rule(
        *(torch.zeros(TOKENS, count, SIZE, dtype=dtype) for count in heads),
        g=torch.ones(TOKENS, max(heads)) if has_gate else None,
        beta=torch.ones(TOKENS, max(heads)) if has_beta else None,
        initial_state=torch.zeros(1, max(heads), SIZE, SIZE) if has_state else None,
        output_final_state=True,
        cu_seqlens=torch.tensor([0, TOKENS]),
    )
