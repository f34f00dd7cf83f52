import kernel_mlir as km
import pytest
import torch
import torch.nn.functional as F
from kernel_mlir import fla
from oracle import F16, assert_close, delta_rule, l2norm, offsets


def batch(count=2, tokens=20):
    """In flash-linear-attention's layout, with K = 32 and V = 64."""
    return {
        "q": l2norm(torch.randn(count, tokens, 1, 32)).to(F16),
        "k": l2norm(torch.randn(count, tokens, 1, 32)).to(F16),
        "v": torch.randn(count, tokens, 2, 64).to(F16),
        "g": -0.1 * torch.rand(count, tokens, 2),
        "beta": torch.rand(count, tokens, 2),
    }


def packed(p):
    flat = {name: x.flatten(0, 1) for name, x in p.items()}
    return flat | {"g": flat["g"].exp(), "cu_seqlens": offsets([p["q"].shape[1]] * len(p["q"]))}


def check(actual, expected, value_major=False):
    assert_close(actual[0].flatten(0, 1), expected[0], 2e-3)
    assert_close(actual[1] if value_major else actual[1].mT, expected[1], 2e-3)


@pytest.mark.parametrize("layout", [{}, {"state_v_first": True}, {"transpose_state_layout": True}], ids=str)
def test_fla_state_layouts(layout):
    p, state = batch(), torch.randn(2, 2, 64, 32)
    given = state if layout else state.mT.contiguous()
    actual = fla.chunk_gated_delta_rule(**p, initial_state=given, output_final_state=True, chunk_indices=0, **layout)
    assert actual[1].is_contiguous()
    check(actual, delta_rule(**packed(p), initial_state=state), bool(layout))


def test_fla_fused_gates():
    p, a_log = batch(), torch.tensor([-2.0, -1.0])
    flags = dict.fromkeys(["use_gate_in_kernel", "use_beta_sigmoid_in_kernel", "allow_neg_eigval"], True)
    actual = fla.fused_recurrent_gated_delta_rule(**p, A_log=a_log, output_final_state=True, **flags)
    plain = p | {"g": -a_log.exp() * F.softplus(p["g"]), "beta": 2 * p["beta"].sigmoid()}
    check(actual, delta_rule(**packed(plain)))


def test_fla_gives_an_empty_sequence_a_zero_state():
    p, lengths = batch(1), offsets([5, 0, 15])
    actual = fla.chunk_gated_delta_rule(**p, cu_seqlens=lengths, output_final_state=True)
    check(actual, delta_rule(**packed(p) | {"cu_seqlens": lengths}))
    assert not actual[1][1].any()


@pytest.mark.parametrize(
    "wrong",
    [
        {"head_first": True},
        {"cp_context": object()},
        {"gk": torch.ones(1)},
        {"allow_neg_eigval": True},
        {"use_gate_in_kernel": True},
        {"A_log": torch.ones(2)},
        {"cu_seqlens": offsets([40])},
        {"beta": torch.ones(40, 2)},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_fla_never_ignores_what_changes_the_result(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        fla.chunk_gated_delta_rule(**batch() | wrong)


def test_an_empty_sequence_leaves_only_a_callers_state_alone():
    p = packed(batch(1)) | {"cu_seqlens": offsets([0, 20]), "output_final_state": True}
    assert not km.chunk_gated_delta_rule(**p)[1][0].any()
    assert (km.chunk_gated_delta_rule(**p, output_state=torch.full((2, 2, 64, 32), 7.0))[1][0] == 7).all()


POOL = torch.zeros(3, 2, 64, 32)


@pytest.mark.parametrize(
    ("words", "wrong"),
    [
        ("head size 48", {"v": torch.ones(40, 2, 48, dtype=F16)}),
        ("gate is 'exp'", {"gate": "exp"}),
        ("A_log and dt_bias must all be given", {"gate": "raw"}),
        ("need gate='raw'", {"A_log": torch.ones(2)}),
        ("use_cp", {"use_cp": "yes"}),
        ("output_state must be given", {"state_indices": torch.arange(2), "output_final_state": True}),
        ("multiple of 64", {"checkpoint_every_n_tokens": 32}),
        ("state_checkpoints must be given", {"checkpoint_every_n_tokens": 64}),
        ("state_checkpoints must be None", {"state_checkpoints": POOL}),
        ("output_state overlaps initial_state", {"initial_state": POOL[:2], "output_state": POOL[1:]}),
        # Those below are values on the device.
        (r"cu_seqlens\[2\] is 41", {"cu_seqlens": torch.tensor([0, 20, 41])}),
        (r"cu_seqlens\[2\] is 10", {"cu_seqlens": torch.tensor([0, 20, 10])}),
        (r"state_indices\[1\] is 3", {"state_indices": torch.tensor([0, 3]), "initial_state": POOL}),
        (r"state_indices\[1\] is 1 again", {"state_indices": torch.tensor([1, 1]), "output_state": POOL}),
        ("g has a negative value", {"g": -torch.ones(40, 2)}),
        (
            "checkpoint_cu_starts",
            {"checkpoint_every_n_tokens": 64, "state_checkpoints": POOL, "checkpoint_cu_starts": offsets([5, 0])},
        ),
    ],
)
def test_a_refusal_names_the_cause(words, wrong):
    with km.options(check=True):
        km.chunk_gated_delta_rule(**packed(batch()))
        with pytest.raises(ValueError, match=words):
            km.chunk_gated_delta_rule(**packed(batch()) | wrong)
