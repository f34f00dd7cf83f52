"""Each field of the GEMM's attributes changes the code, or is refused with the rule that it breaks."""

import re

import kernel_mlir as km
import pytest
import torch
from oracle import F16, F32
from support import EXAMPLES

DESCRIPTOR = (EXAMPLES / "composable_kernel.mlir").read_text()


def integers(*shape, dtype=F16):
    return torch.randint(-2, 3, shape).to(dtype)


def edited(*changes):
    text = DESCRIPTOR
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


def code(op, *args, **kwargs):
    """The tile IR and the PTX, less the kernel's name, which spells out some fields."""
    (kernel,) = km.inspect(op, *args, **kwargs).kernels
    return kernel.tile_ir.replace(kernel.name, ""), re.sub(rf"{kernel.name}|\.(loc|file).*", "", kernel.ptx)


def assert_differ(first, second):
    assert first[0] != second[0], "the tile IR is the same"
    assert first[1] != second[1], "the PTX is the same"


def test_the_descriptor_runs(every_target):
    a, b, gemm = integers(96, 256), integers(96, 384), km.compile(DESCRIPTOR)
    assert torch.equal(gemm(a, b), (a.double().T @ b.double()).to(F16))
    (kernel,) = km.inspect(gemm, a, b).kernels
    assert (kernel.name, kernel.block[0]) == ("gemm_f16_km_kn_mn_f16_fma_128x128x32_4x4", 256)
    assert set(re.findall(r"(?:ld|st)\.global\.(\S+)", kernel.ptx)) == {"v2.b32"}
    assert "mma" not in kernel.ptx.replace("gemm", "")


# Some fields can only change together.
CHANGES = {
    "k": ("k = 16", "k = 8", "slice = [2,", "slice = [1,"),
    "k1": ("k1 = 2", "k1 = 1", "4, 2]", "4, 1]"),
    "k_per_thread": ("k_per_thread = 1", "k_per_thread = 2"),
    "m_cluster": ("m_cluster = [8, 2]", "m_cluster = [4, 4]"),
    "n_cluster": ("n_cluster = [8, 2]", "n_cluster = [2, 8]"),
    "per_thread": (
        *("m_per_thread = 4", "m_per_thread = 2", "m_cluster = [8, 2]", "m_cluster = [8, 4]"),
        *("n_per_thread = 4", "n_per_thread = 8", "n_cluster = [8, 2]", "n_cluster = [4, 2]"),
    ),
    "pad_m": ("pad_m = 0", "pad_m = 1"),
    "pad_n": ("pad_n = 0", "pad_n = 1"),
    "pad_k": ("pad_k = 0", "pad_k = 1"),
    "slice": ("slice = [2, 1, 4, 2]", "slice = [1, 1, 8, 2]", "[8, 1, 32, 1]", "[16, 1, 16, 1]"),
    "order": (" order = [0, 3, 1, 2]", " order = [1, 2, 0, 3]"),
    "access_order": ("access_order = [0, 3, 1, 2]", "access_order = [1, 2, 0, 3]"),
    "source_vector": ("source_vector = [1, 1, 4, 1]", "source_vector = [1, 1, 2, 1]"),
    "destination_vector": ("destination_vector = [1, 1, 4, 2]", "destination_vector = [1, 1, 1, 2]"),
    "out_order": ("order = [0, 1]", "order = [1, 0]"),
    "width": ("width = 4", "width = 2"),
}
# With one load along M, there is only one order for a thread's loads.
STARTS = {"access_order": CHANGES["source_vector"]}


@pytest.mark.parametrize("field", CHANGES)
def test_a_descriptor_field_changes_the_code(ptx_backend, field):
    a, b = integers(96, 256), integers(96, 384)
    start = STARTS.get(field, ())
    original, changed = km.compile(edited(*start)), km.compile(edited(*start, *CHANGES[field]))
    assert_differ(code(original, a, b), code(changed, a, b))
    assert torch.equal(changed(a, b), (a.double().T @ b.double()).to(F16))


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        (
            "m = 256; it must be 2 x m_cluster x m_per_thread = 2 x 8 x 2 x 2 = 64",
            ("m = 128", "m = 256", "m_per_thread = 4, n_per_thread = 4", "m_per_thread = 2, n_per_thread = 32"),
        ),
        ("n = 128; it must be 2 x n_cluster x n_per_thread", ("n_per_thread = 4", "n_per_thread = 32")),
        ("threads = 128; it must be the product", ("threads = 256", "threads = 128")),
        ("m_cluster has 3 levels", ("m_cluster = [8, 2]", "m_cluster = [4, 2, 2]")),
        ("powers of two", ("m_cluster = [8, 2]", "m_cluster = [8, 3]")),
        ("k1 = 3; give a power of two", ("k1 = 2", "k1 = 3")),
        ("k = 0; give 1 to 1024", ("k = 16", "k = 0")),
        ("k_per_thread = 3; it must divide k = 16", ("k_per_thread = 1", "k_per_thread = 3")),
        ("the limit is 8192", ("k = 16", "k = 128")),
        ("accumulator = f16; sums are always kept in f32", ("accumulator = f32", "accumulator = f16")),
        ("pad_m = 2; give 0 or 1", ("pad_m = 0", "pad_m = 2")),
        ("promises that k is a multiple of 32, and it is 80", ("96x", "80x")),
        ("a second transfer", ("b_transfer = #operand", "b_transfer = [#operand, #operand]")),
        ("one b_transfer", ("b_transfer = #operand", "b_transfer = #operand, b1_transfer = #operand")),
        ("must be the tile, [16, 1, 128, 2]", ("slice = [2,", "slice = [4,")),
        ("must have the block's 256", ("slice = [2,", "slice = [4,", "[8, 1, 32, 1]", "[4, 1, 32, 1]")),
        ("give four numbers", ("slice = [2, 1, 4, 2]", "slice = [2, 4, 2]")),
        ("give a permutation", (" order = [0, 3, 1, 2]", " order = [0, 3, 1, 1]")),
        ("access_order = [3, 0, 1, 2]; give", ("access_order = [0, 3,", "access_order = [3, 0,")),
        ("that divide slice", ("source_vector = [1, 1, 4, 1]", "source_vector = [1, 1, 8, 1]")),
        ("must run along M1 alone", ("source_vector = [1, 1, 4, 1]", "source_vector = [1, 1, 4, 2]")),
        ("a vector of 2 along k is too wide", ("source_vector = [1, 1, 4, 1]", "source_vector = [1, 1, 1, 2]")),
        ("16 contiguous bytes", ("destination_vector = [1, 1, 4, 2]", "destination_vector = [1, 1, 4, 1]")),
        ("give [0, 1] or [1, 0]", ("order = [0, 1]", "order = [1, 1]")),
        ("stored along n", ("dimension = 1", "dimension = 0")),
        ("divides n_per_thread = 4", ("width = 4", "width = 8")),
        ("give a #kernel.out_transfer", ("out_transfer = #result", "out_transfer = #operand")),
        ("on tensor cores the swizzle fixes", ("tile = #tile", "tile = #kernel.gemm_tile<m = 128>")),
        ("give a #kernel.gemm_tile or a #kernel.fma_tile", ("tile = #tile", "tile = 128")),
    ],
)
def test_an_invalid_descriptor_is_refused(simulator, rule, changes):
    with pytest.raises(km.CompileError, match=r":\d+:\d+: error: .*" + re.escape(rule)):
        km.compile(edited(*changes))


def test_a_promise_drops_its_masks_and_is_checked_at_launch(ptx_backend):
    a, b = integers(128, 64, dtype=F32), integers(64, 64, dtype=F32)
    whole, ragged = (f"tile = #kernel.fma_tile<m = 64, n = 64, pad_m = {pad}>" for pad in (0, 1))
    assert code(km.gemm, a, b, config=whole)[1].count("setp") < code(km.gemm, a, b, config=ragged)[1].count("setp")
    assert torch.equal(km.gemm(a, b, config=whole).double(), a.double() @ b.double())
    with pytest.raises(ValueError, match="m is 100, and must be a multiple of 64: give pad_m = 1"):
        km.gemm(a[:100], b, config=whole)


def test_a_vector_along_a_dynamic_extent_is_checked_at_launch(ptx_backend):
    a, b, out = integers(128, 64, dtype=F32), integers(64, 64, dtype=F32), torch.empty(64, 128).T
    config = "out_transfer = #kernel.out_transfer<order = [1, 0], dimension = 0, width = 4>"
    assert torch.equal(km.gemm(a[:100], b, out=out[:100], config=config).double(), a[:100].double() @ b.double())
    assert "st.global.v4" in code(km.gemm, a, b, out=out, config=config)[1]
    with pytest.raises(ValueError, match="m is 99, and must be a multiple of 4"):
        km.gemm(a[:99], b, out=out[:99], config=config)


TILE = {"m": 128, "n": 64, "k": 32, "warps_m": 4, "warps_n": 1, "stages": 2, "cluster": 1, "split_k": 1, "swap": 0}
OTHER = {"m": 64, "n": 128, "k": 64, "warps_m": 8, "warps_n": 2, "stages": 3, "cluster": 2, "split_k": 2, "swap": 1}


@pytest.mark.parametrize("field", TILE)
def test_a_tensor_core_field_changes_the_code_or_is_refused(every_target, field):
    a, b, config = integers(150, 136), integers(136, 72), TILE | {field: OTHER[field]}
    if field in (["warps_n"] if every_target == "sm_90a" else ["cluster", "split_k"]):
        with pytest.raises(km.CompileError, match=f"{field}.*sm_90a"):
            km.gemm(a, b, config=config)
        return
    assert_differ(code(km.gemm, a, b, config=TILE), code(km.gemm, a, b, config=config))
    assert torch.equal(km.gemm(a, b, config=config), (a.double() @ b.double()).to(F16))


def test_too_much_shared_memory_says_what_would_fit(simulator):
    message = "tile 128x256x64 with 4 stages needs 196608 bytes of shared memory; sm_80 has 166912, so 3 stages"
    with km.options(target="sm_80"), pytest.raises(km.CompileError, match=message):
        km.gemm(integers(8, 8), integers(8, 8), config={"m": 128, "n": 256, "k": 64, "stages": 4})


@pytest.mark.parametrize("field", ["warps_m", "warps_n"])
def test_eight_warps_along_one_side_need_no_other_field(ptx_backend, field):
    a, b = integers(130, 64), integers(64, 136)
    with km.options(target="sm_80"):
        assert torch.equal(km.gemm(a, b, config={field: 8}).double(), a.double() @ b.double())


DIRECT = TILE | {"m": 16, "n": 8, "k": 64, "warps_m": 1, "stages": 0, "split_k": 4, "swap": 1}


@pytest.mark.parametrize(
    "change", [{"m": 32}, {"n": 16}, {"k": 96}, {"split_k": 1}, {"split_k": 16}, {"swap": 0}], ids=str
)
def test_a_direct_tiles_field_changes_the_code(every_target, change):
    a, b = integers(11, 328), integers(43, 328).T
    assert_differ(code(km.gemm, a, b, config=DIRECT), code(km.gemm, a, b, config=DIRECT | change))
    assert torch.equal(km.gemm(a, b, config=DIRECT | change), (a.double() @ b.double()).to(F16))


@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("takes 1 for each of warps_m, warps_n and cluster", {"cluster": 2}),
        ("split_k = 3; with stages = 0, give 1, 2, 4, 8 or 16", {"split_k": 3}),
        ("k = 48; it must be a multiple of 32", {"k": 48}),
        ("fills 100 registers a thread; with stages = 0 and split_k = 16 the limit is 96", {"k": 256, "split_k": 16}),
        ("stages = -1; give 0 to 32", {"stages": -1}),
    ],
)
def test_an_invalid_direct_tile_is_refused(simulator, rule, change):
    with pytest.raises(km.CompileError, match=re.escape(rule)):
        km.gemm(integers(1, 64), integers(64, 64).T, config=DIRECT | change)


def test_only_a_few_rows_against_weights_along_k_go_direct(simulator):
    def is_direct(rows, b, **settings):
        with km.options(sm_count=132):
            return "direct" in km.inspect(km.gemm, torch.empty(rows, len(b), dtype=F16), b, **settings).kernels[-1].name

    w = torch.empty(12288, 2048, dtype=F16)
    assert [is_direct(rows, w.T) for rows in (1, 8, 9)] == [True, True, False]
    with km.options(sm_count=132):
        assert ".L1::no_allocate.L2::128B" in code(km.gemm, w[:1], w.T)[1]
    assert not is_direct(1, w.T, batch_invariant=True)
    assert not is_direct(1, w.T[:1023])
    assert not is_direct(1, w)
    with pytest.raises(km.CompileError, match="stages = 0 needs operands that are contiguous along K"):
        is_direct(1, w, config={"stages": 0})


def test_a_misspelt_attribute_in_config_is_refused(backend):
    a = torch.ones(8, 8)
    with pytest.raises(km.CompileError, match="unknown attribute 'batch_invarient'; the nearest is 'batch_invariant'"):
        km.gemm(a, a, config="batch_invarient")
