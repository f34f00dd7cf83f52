"""Single forms of linalg, JAX's exports and a whole decoder layer, each beside the reference backend."""

import re
from pathlib import Path

import kernel_mlir as km
import pytest
import torch
from oracle import BF16, F16, F32, FP8, assert_close

HERE = Path(__file__).parent
TYPES = {"f16": F16, "bf16": BF16, "f32": F32, "f8E4M3FN": FP8}
TOLERANCE = {F16: 1.5e-3, FP8: 1.5e-3, BF16: 9e-3, F32: 1e-5}
MOST_LAUNCHES = {"jax_llama_mlp": 2, "jax_norm_block": 3}  # By a name's first word; otherwise 1.
FORMS = sorted([*HERE.glob("forms/*.mlir"), *HERE.glob("exported/jax_*.mlir")])


def arguments_of(text: str) -> list[torch.Tensor]:
    """On the host. A matrix after the first argument is scaled as weights are."""
    arguments: list[torch.Tensor] = []
    for extents, element in re.findall(r"%\w+: tensor<((?:[\d?]+x)*)(\w+)>", text):
        shape = [5 + d if extent == "?" else int(extent) for d, extent in enumerate(extents.split("x")[:-1])]
        scale = 8 if arguments and len(shape) == 2 else 1
        arguments.append((torch.randn(shape, device="cpu") / scale).to(TYPES[element]))
    return arguments


def run_beside_the_reference(path: Path) -> list[km.KernelReport]:
    module, on_host = km.compile(path.read_text()), arguments_of(path.read_text())
    arguments = [x.to(torch.get_default_device()) for x in on_host]
    actual = module(*arguments)
    with km.options(backend="reference"):
        expected = module(*on_host)
    assert isinstance(actual, torch.Tensor)
    assert isinstance(expected, torch.Tensor)
    assert expected.isfinite().all()
    assert_close(actual, expected.to(actual.device).double(), TOLERANCE[on_host[0].dtype])
    return km.inspect(module, *arguments).kernels


@pytest.mark.parametrize("path", [path for path in FORMS if "tensor<" in path.read_text()], ids=lambda path: path.stem)
def test_a_form(path: Path, target: str) -> None:
    kernels = run_beside_the_reference(path)
    assert not any(kernel.name.startswith("plain") for kernel in kernels)
    # An e4m3 operand is first widened, or copied with its depth last.
    assert len(kernels) <= (3 if path.stem == "fp8" else MOST_LAUNCHES.get(path.stem.split(".")[0], 1))
    element = arguments_of(path.read_text())[0].dtype
    if element != F32 and (element, target) != (BF16, "sm_75"):
        assert all("mma" in kernel.ptx for kernel in kernels if "gemm" in kernel.name)


def test_a_whole_decoder_layer(selected_backend: str) -> None:
    names = [kernel.name for kernel in run_beside_the_reference(HERE / "exported/llama_layer.mlir")]
    if selected_backend != "reference":
        assert sum(name.startswith("rows") for name in names) == 3
        assert not any(name.startswith("plain") for name in names)
