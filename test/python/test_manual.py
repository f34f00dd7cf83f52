"""The manual's examples run, its signatures are the real ones, and its links lead somewhere."""

import inspect
import re
from pathlib import Path
from typing import Any

import kernel_mlir as km
import pytest
import torch
from manual import PAGES, blocks, run_tool_examples
from support import BUILD, ROOT

NEW_OP = ROOT / "docs/adding-an-op.md"
COMPILED = ("c", "cpp", "cmake", "tablegen")
needs_build = pytest.mark.skipif(not (BUILD / "compile_commands.json").exists(), reason="needs a build folder")


def pages_with(*languages: str) -> list[Any]:
    chosen = [page for page in PAGES if page != NEW_OP and any(b.language in languages for b in blocks(page))]
    return [pytest.param(page, id=page.name) for page in chosen]


@needs_build
@pytest.mark.parametrize("page", pages_with("mlir", "console"))
def test_the_tools_do_what_a_page_shows(page: Path, tmp_path: Path) -> None:
    run_tool_examples(page, tmp_path)


def check_signatures(text: str) -> None:
    for line in re.split(r"\n(?=\w)", re.sub(r"\s*#.*", "", text).strip()):
        namespace: dict[str, Any] = {}
        exec(f"def {line}: pass", namespace)
        name = line.partition("(")[0]
        shown, real = (inspect.signature(f).parameters.values() for f in (namespace[name], getattr(km, name)))
        assert [(p.name, p.kind, p.default) for p in shown] == [(p.name, p.kind, p.default) for p in real]


def is_signatures(text: str) -> bool:
    return text.partition("(")[0] in km.__all__


def usual_names() -> dict[str, Any]:
    """What an example may use without defining it."""
    shapes = {"x": (8, 256), "w": (256, 256), "bias": (256,), "gate_up": (512, 256)}
    shapes |= {"q": (70, 2, 64), "k": (70, 2, 64), "v": (70, 4, 64), "logits": (8, 100)}
    names: dict[str, Any] = {name: torch.randn(shape).half() / 8 for name, shape in shapes.items()}
    names |= {"g": torch.rand(70, 4), "beta": torch.rand(70, 4), "cu_seqlens": torch.tensor([0, 30, 70])}
    return names | {"__name__": "example", "torch": torch, "km": km, "kernel_mlir": km, "layer": km.silu_and_mul}


def small_checkpoint(folder: Path) -> Path:
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
    transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=32, **sizes)).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_on_a_page_runs(
    page: Path, simulator: None, cache: Path, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    """On the host. Examples at a model's real sizes are compiled, and not launched."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(km._autotune, "_candidates", lambda *_: [{"m": 64, "n": 64}])
    names = usual_names()
    for number, text in enumerate(block.text for block in blocks(page) if block.language == "python"):
        if is_signatures(text):
            check_signatures(text)
            continue
        if "from_pretrained(checkpoint" in text:
            names["checkpoint"] = small_checkpoint(tmp_path / "model")
        # Triton reads a kernel from its file.
        (path := tmp_path / f"example{number}.py").write_text(text.replace('"cuda"', '"cpu"').replace(".cuda()", ""))
        code = compile(path.read_text(), path, "exec")
        if re.search(r"\b\d{4,}\b", text):
            km.warmup(exec, code, dict(names))
        else:
            exec(code, names)


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere() -> None:
    broken = []
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("page", [pytest.param(NEW_OP, id=NEW_OP.name), *pages_with(*COMPILED)])
def test_compiled_code_is_shown_as_it_is_built(page: Path) -> None:
    """A block names its file, and `// ...` is a gap. The lit suite builds and runs the examples among those files."""
    shown = [block for block in blocks(page) if block.language in COMPILED]
    assert shown
    for block in shown:
        assert block.file_name, block.text
        pieces = (" ".join(piece.split()) for piece in block.text.partition("\n")[2].split("// ..."))
        source = " ".join((ROOT / block.file_name).read_text().split())
        assert re.search(".*".join(map(re.escape, pieces)), source), block.file_name
