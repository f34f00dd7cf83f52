"""The opt-in GEMM autotuner. It times made-up operands of the call's shapes and strides."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import dataclasses
import functools
import itertools
import json
import math
import re
import statistics
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..frameworks._frameworks import Array, torch
from ..ir._ir import tile_attribute
from ..ir._tensor import BYTES, Tensor
from ..runtime import _cache, _native, _options, _programs
from ..runtime._calls import Prepared
from ..runtime._options import Options
from ..support._errors import CompileError, LaunchError
from ..support._progress import progress

Tile = Mapping[str, int]
Run = Callable[[Sequence[Array], str | None], Array]
"""Calls the op on some tensors, with some attributes."""

_CANDIDATES = 48
"""How many of the compiler's tiles are timed, in the order of its cost model."""
_FINALISTS = 3
_ROUNDS = 7
_TOLERANCE = 2e-2
"""Of a row, against the default configuration: two roundings to bf16 are well within it."""

_lock = threading.Lock()
_winners: dict[Path, dict[str, Any]] = {}


def table_of(backend: _programs.Backend, folder: Path | None = None) -> Path:
    """The device's tuning file in a prebuilt folder, or else in the cache."""
    device = re.sub(r"\W+", "-", _native.device_info(backend.driver).name)
    return (folder or _cache.folder()) / "tuning" / f"{device}.json"


def tables_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("tuning/*.json"))


def parse_key(key: str) -> tuple[str, str]:
    """The target of a winner, and the digest of its untuned IR."""
    return key.partition(", ")[0], key.rpartition(", ")[2]


def attributes_of(winner: Mapping[str, Any]) -> str | None:
    return tile_attribute(winner["config"], "gemm_tile")


def _prebuilt_tables(backend: _programs.Backend, options: Options) -> list[Path]:
    return [table_of(backend, Path(folder)) for folder in options.prebuilt] if backend.target else []


def prebuilt_winners(backend: _programs.Backend, options: Options) -> Mapping[str, Any]:
    """Those that `python -m kernel_mlir build` left beside its bundles. The first folder to have one decides."""
    tables = _prebuilt_tables(backend, options)
    for path in tables:
        if path not in _winners:
            _winners[path] = read_table(path)
    return collections.ChainMap(*(_winners[path] for path in tables))


def table_holding(config: str, backend: _programs.Backend, options: Options) -> Path:
    """The tuning file to blame for these attributes."""
    tables = _prebuilt_tables(backend, options)
    holders = (path for path in tables if config in map(attributes_of, _winners.get(path, {}).values()))
    return next(holders, table_of(backend))


def best_config(source: str, rows: int, tensors: Sequence[Tensor | None], run: Run, options: Options) -> str | None:
    """The stored winner for this IR at about this many rows, searched for if need be. None is the default."""
    first = next(filter(None, tensors))
    backend = _programs.choose_backend(options, first.device)
    if backend.target is None:
        return None
    path = table_of(backend)
    key = f"{backend.target}, up to {1 << (rows - 1).bit_length()} rows, {_cache.digest(source)}"
    if prebuilt := prebuilt_winners(backend, options).get(key):
        return attributes_of(prebuilt)
    if not options.autotune:
        return None
    with _lock:
        known = _winners.setdefault(path, {})
        if key not in known:
            known.update(_read(path))
        if key not in known and options.compile:
            operands = {t.name: f"{t.dtype}{list(t.shape)}" for t in tensors if t}
            plain = dataclasses.replace(options, autotune=False, observer=None)
            tiles = _candidates(source, backend.target, rows)
            known[key] = {"operands": operands, **_Search(tensors, run, plain).winner(tiles)}
            _store(path, key, known[key])
        return attributes_of(known[key]) if key in known else None


def _read(path: Path) -> dict[str, Any]:
    return read_table(path) if _cache.trusted_folder() else {}


def read_table(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        winners = dict(json.loads(path.read_bytes()))
        for winner in winners.values():
            attributes_of(winner)
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise ValueError(f"the tuning file {path} is malformed ({error!r}); mend or delete it") from None
    return winners


def encode_table(winners: Mapping[str, Any]) -> bytes:
    return json.dumps(winners, indent=2).encode() + b"\n"


def _store(path: Path, key: str, winner: Mapping[str, Any]) -> None:
    if root := _cache.trusted_folder():
        try:
            with _cache.locked(path):
                _cache.write_atomically(path, encode_table({**_read(path), key: winner}))
        except OSError as error:
            _cache.warn_once(root, f"cannot be written ({error.strerror})")


def _candidates(source: str, target: str, rows: int) -> list[Tile]:
    attributes = _native.candidates(source, target, rows)[:_CANDIDATES]
    return [{key: int(value) for key, value in re.findall(r"(\w+) = (\d+)", text)} for text in attributes]


class _Search:
    """Times every candidate, and then the best few again."""

    def __init__(self, tensors: Sequence[Tensor | None], run: Run, options: Options) -> None:
        if torch is None:
            raise ImportError("the autotuner needs PyTorch")
        self._run, self._options = run, options
        self._device = torch.device(str(next(filter(None, tensors)).device))
        copies = 1
        if self._device.type == "cuda":
            if torch.cuda.is_current_stream_capturing():
                raise LaunchError("the autotuner cannot search while a graph is captured; make this call once before")
            # Operands that stayed in the L2 cache would flatter the wrong tiles.
            size = sum(math.prod(t.shape) * BYTES[t.dtype] for t in tensors if t)
            copies = min(256, 1 + 2 * torch.cuda.get_device_properties(self._device).L2_cache_size // max(size, 1))
        generator = torch.Generator(self._device).manual_seed(0)
        self._sets: list[list[Array]] = [
            [t and _made_up(t, self._device, generator) for t in tensors] for _ in range(copies)
        ]
        self._results: list[tuple[float, Tile]] = []

    def winner(self, tiles: Sequence[Tile]) -> dict[str, Any]:
        with torch.no_grad(), _options.using(self._options), _side_stream(self._device):
            expected = self._call({}).float().clone()
            self._try(tiles, expected)
            # Clocks drift in a long search, so the finalists meet again, in turns.
            finalists: list[Tile] = [{}, *self._best()]
            rounds = [[self._seconds(tile) for tile in finalists] for _ in range(3)]
        times = [1e6 * statistics.median(each) for each in zip(*rounds)]
        best = times.index(min(times))
        return {"config": finalists[best], "microseconds": round(times[best], 2), "default": round(times[0], 2)}

    def _best(self) -> list[Tile]:
        return [tile for _, tile in sorted(self._results, key=lambda result: result[0])[:_FINALISTS]]

    def _call(self, tile: Tile, index: int = 0) -> Array:
        return self._run(self._sets[index % len(self._sets)], tile_attribute(tile, "gemm_tile"))

    def _compiles(self, tile: Tile) -> bool:
        with _options.using(dataclasses.replace(self._options, observer=Prepared.compile)):
            try:
                self._call(tile)
            except CompileError:
                return False
        return True

    def _try(self, tiles: Sequence[Tile], expected: Array) -> None:
        with concurrent.futures.ThreadPoolExecutor() as pool:
            legal = list(progress(pool.map(self._compiles, tiles), len(tiles), "tuning tiles"))
        sizes = expected.norm(dim=-1)
        for tile in itertools.compress(tiles, legal):
            if (out := self._sets[0][-1]) is not None:
                out.fill_(math.nan)
            errors = (self._call(tile).float() - expected).norm(dim=-1)
            if not (errors <= _TOLERANCE * (sizes + sizes.mean())).all():
                raise LaunchError(f"the configuration {dict(tile)} disagrees with the default one; please report this")
            self._results.append((self._seconds(tile), tile))

    def _seconds(self, tile: Tile) -> float:
        return _time(functools.partial(self._call, tile), len(self._sets), self._device)


def _made_up(tensor: Tensor, device: Any, generator: Any) -> Array:
    """With the same strides and alignment, and values whose sums stay finite in f16."""
    strides = [abs(stride) for stride in tensor.strides]
    offset = tensor.alignment % 16 // BYTES[tensor.dtype]
    size = offset + 1 + sum(max(n - 1, 0) * stride for n, stride in zip(tensor.shape, strides))
    storage = torch.randn(size, generator=generator, device=device).mul_(0.25).to(getattr(torch, tensor.dtype))
    return storage.as_strided(tensor.shape, strides, offset)


@contextlib.contextmanager
def _side_stream(device: Any) -> Iterator[None]:
    if device.type != "cuda":
        yield
        return
    torch.cuda.synchronize(device)
    with torch.cuda.device(device), torch.cuda.stream(torch.cuda.Stream(device)):
        yield
        torch.cuda.synchronize()


def _time(call: Callable[[int], object], sets: int, device: Any) -> float:
    """The median seconds of a call."""
    if device.type != "cuda":
        start = time.perf_counter()
        call(0)
        return time.perf_counter() - start
    calls, graph = max(sets, 4), torch.cuda.CUDAGraph()
    graph.capture_begin(capture_error_mode="thread_local")
    try:
        for index in range(calls):
            call(index)
    finally:
        graph.capture_end()
    events = [torch.cuda.Event(enable_timing=True) for _ in range(_ROUNDS + 1)]
    for event in events:
        graph.replay()
        event.record()
    events[-1].synchronize()
    seconds: float = statistics.median(a.elapsed_time(b) for a, b in itertools.pairwise(events)) / 1e3 / calls
    # A graph's memory would otherwise stay reserved after it is gone.
    del graph
    torch.cuda.empty_cache()
    return seconds
