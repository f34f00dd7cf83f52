"""Deletes each barrier, wait and fence from the compiler's kernels in turn.

The simulator must report a fault, or a rule in `sync_sites.py` must say why
that one is redundant. Wrong numbers alone do not count as objecting.
"""

import collections
from functools import partial

import kernel_mlir as km
import pytest
import torch
from sync_sites import deleted, find_sites, why_redundant

ORDERINGS = [{"ordering": "early"}, {"ordering": "late"}, {"ordering": "random"}]


def halves(*shape):
    return torch.randn(*shape).half()


def linear(x, w, config):
    return km.gemm(x, w.T, config=config)


def products(op, m, n, k, config=None):
    """One call for each slot in which a ring of up to six stages can end."""
    return [partial(op, halves(m, depth), halves(n, depth), config=config) for depth in range(k, k + 6 * 64, 64)]


def delta_rule(*lengths, config=None):
    """Every sequence takes the chunked schedule, in the order given."""
    config = {"short_length": 0} | (config or {})
    tokens = sum(lengths)
    q, k = (torch.nn.functional.normalize(halves(tokens, 1, 128), dim=-1) for _ in "qk")
    arguments = {
        "v": halves(tokens, 2, 128),
        "g": torch.exp(-0.02 * torch.rand(tokens, 2)),
        "beta": torch.rand(tokens, 2),
        "initial_state": torch.randn(len(lengths), 2, 128, 128),
        "cu_seqlens": torch.tensor([0, *lengths]).cumsum(0),
    }
    return [partial(km.chunk_gated_delta_rule, q, k, **arguments, output_final_state=True, config=config)]


def planned_delta_rule():
    """More heads than are sampled at once, a sequence that makes it sample, and more than are sorted at once."""
    x, v, g = halves(4096, 1, 32), torch.zeros(4096, 33, 32).half(), torch.rand(4096, 33)

    def call(*starts):
        with km.options(sm_count=66):
            km.chunk_gated_delta_rule(x, x, v, g, cu_seqlens=torch.tensor(starts))

    return [partial(call, 64, 64, 128), partial(call, *[64] * 141), partial(call, *[64] * 140, 128)]


# A case's first call is large enough to reuse every buffer and to go round its
# loops. The others are for a barrier that only some sizes need, such as one that
# guards the slot where a ring happens to end.
# Left to itself, Hopper would give such small products more stages than steps.
WHOLE = {"stages": 3, "split_k": 1}
SQUARE = {"m": 64, "n": 64}
CASES = {
    "activation-sm_90a": lambda: [partial(km.silu_and_mul, halves(rows, 1536)) for rows in (8, 24)],
    "block_quant-sm_90a": lambda: [partial(km.silu_and_mul_block_quant, halves(8, 1536))],
    "gemm-sm_75": lambda: products(linear, 72, 128, 1280, SQUARE),
    "gemm-sm_80": lambda: products(linear, 72, 128, 1280, SQUARE),
    "gemm-sm_90a": lambda: products(linear, 392, 256, 640, {"m": 128, "n": 128, "cluster": 1, **WHOLE}),
    "multicast_gemm-sm_90a": lambda: products(
        linear, 392, 256, 640, {"m": 128, "n": 256, "cluster": 2, "swap": 0, **WHOLE}
    ),
    "split_gemm-sm_90a": lambda: products(linear, 8, 128, 2560, {"n": 8, "swap": 1, "stages": 3, "split_k": 2}),
    "sent_split_gemm-sm_90a": lambda: products(linear, 64, 64, 5120, {**SQUARE, "k": 64, "stages": 3, "split_k": 2}),
    "unaligned_gemm-sm_80": lambda: products(linear, 70, 131, 1283, SQUARE),
    "unaligned_gemm-sm_90a": lambda: products(linear, 130, 131, 643, WHOLE),
    "gated_gemm-sm_80": lambda: products(km.gated_gemm, 72, 128, 1280, SQUARE),
    "gated_gemm-sm_90a": lambda: products(km.gated_gemm, 392, 512, 640, WHOLE),
    "delta_rule-sm_75": lambda: [*delta_rule(330, 70, 0, 200), *delta_rule(200, config={"segment": 2})],
    "delta_rule-sm_80": lambda: [*delta_rule(330, 70, 0, 200), *delta_rule(400, config={"segment": 1})],
    # Empty sequences let the fetching warp run ahead, and two stages make keys the pipe that holds it back.
    # Segments of one chunk send each segment the maps of all before it, which go round every ring.
    "delta_rule-sm_90a": lambda: [
        *delta_rule(330, 70, 0, 200),
        *delta_rule(400, config={"segment": 1}),
        *delta_rule(70, *[0] * 8),
        *delta_rule(330, 70, 0, 200, config={"stages": 2}),
    ],
    "split_delta_rule-sm_80": lambda: delta_rule(600, config={"segment": 2}),
    "delta_order-sm_90a": planned_delta_rule,
}
ONLY = {"delta_order-sm_90a": "delta_order"}
"""The kernels that a case is for, where other cases cover the rest."""


def first_report(call, kernel, ptx, orderings=ORDERINGS):
    """The kind of fault that the simulator finds when `kernel` has this PTX, or None."""

    def edit(name, original):
        return ptx if name == kernel.name else original

    for ordering in orderings:
        try:
            with km.options(edit_ptx=edit, **ordering):
                call()
        except km.LaunchError as error:
            if str(error).startswith("cannot"):
                raise
            return str(error).split(" in kernel ")[0]
    return None


def report_at_other_sizes(calls, sites, index):
    """Deletes the same site from those kernels that synchronise in the same way."""
    for call in calls:
        for kernel in km.inspect(call).kernels:
            others = find_sites(kernel.ptx)
            alike = [site.text.split()[0] for site in others] == [site.text.split()[0] for site in sites]
            if alike and (report := first_report(call, kernel, deleted(kernel.ptx, others[index]))):
                return report
    return None


def judge(calls, kernel, sites, index):
    """What became of one deletion. None if it went unnoticed and unexplained."""
    site, ptx = sites[index], kernel.ptx
    if report := first_report(calls[0], kernel, deleted(ptx, site)):
        return f"reported: {report}"
    if reason := why_redundant(site, kernel.dependent):
        return f"redundant: {reason}"
    if report := report_at_other_sizes(calls[1:], sites, index):
        return f"reported: {report}"
    return None


@pytest.mark.parametrize("case", CASES)
def test_no_synchronisation_can_be_deleted_unnoticed(case, tmp_path):
    torch.manual_seed(0)
    calls = CASES[case]()
    outcomes, unexplained = collections.Counter(), []
    with km.options(backend="simulator", target=case.split("-")[1], sm_count=2):
        for kernel in km.inspect(calls[0]).kernels:
            if not kernel.name.startswith(ONLY.get(case, "")):
                continue
            assert first_report(calls[0], kernel, kernel.ptx) is None
            sites = find_sites(kernel.ptx)
            for index, site in enumerate(sites):
                if outcome := judge(calls, kernel, sites, index):
                    outcomes[outcome] += 1
                else:
                    saved = tmp_path / f"{kernel.name}.ptx"
                    saved.write_text(kernel.ptx)
                    line = kernel.ptx.count("\n", 0, site.span[0]) + 1
                    unexplained.append(f"{saved}:{line}: {site.text}")
    print(*(f"{count:4} {outcome}" for outcome, count in sorted(outcomes.items())), sep="\n")
    assert any(outcome.startswith("reported") for outcome in outcomes)
    assert not unexplained, "\n".join(
        ["Nothing misses these. Remove them, add an input that needs them, or add a rule that says why:", *unexplained]
    )
