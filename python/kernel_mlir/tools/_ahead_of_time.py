"""Builds bundles for the `prebuilt` option and for the C API."""

from __future__ import annotations

import codecs
import concurrent.futures
import dataclasses
import re
import runpy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..ops._module import plain_text
from ..runtime import _cache, _native, _options, _programs
from ..runtime._native import Image, Program
from ..support._errors import CompileError
from ..support._progress import progress
from ..tuning import _autotune


class Outcome(NamedTuple):
    written: list[Path]
    unchanged: list[Path]
    errors: list[str]


class Winner(NamedTuple):
    """An entry of a device's tuning file, and the modules that a call needs under it."""

    table: Path
    key: str
    entry: dict[str, Any]
    modules: dict[str, str]

    @property
    def target(self) -> str:
        return _autotune.parse_key(self.key)[0]


def collect(paths: Iterable[Path], winners: list[Winner] | None = None) -> dict[str, str]:
    """Each distinct module, with a name for its file: a .mlir file, or the calls that a script makes.

    `winners` gains what the cache has stored for calls under `autotune`, for every device and range of rows.
    """
    modules: dict[str, str] = {}
    tunable: dict[str, _options.Retile] = {}
    collecting = dataclasses.replace(
        _options.current(),
        collector=lambda name, text: modules.setdefault(text, name),
        tuned_collector=lambda text, retile: tunable.setdefault(_cache.digest(text), retile),
    )
    for path in paths:
        if path.suffix == ".py":
            with _options.as_defaults(collecting):
                runpy.run_path(str(path), run_name="__main__")
        else:
            modules.setdefault(_read_module(path), path.stem)
    if winners is not None and tunable and (cache := _cache.trusted_folder()):
        for table in _autotune.tables_in(cache):
            for key, entry in _autotune.read_table(table).items():
                if retile := tunable.get(_autotune.parse_key(key)[1]):
                    winners.append(Winner(table, key, entry, retile(_autotune.attributes_of(entry))))
    return modules


def _read_module(path: Path) -> str:
    data = path.read_bytes()
    try:
        return plain_text(data.decode("utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not MLIR text in UTF-8; kernel-opt prints bytecode as text") from None


def _programs_of(source: str, target: str, cubin: bool) -> list[Program]:
    # Not from prebuilt bundles, which may be the stale ones that this replaces.
    module = _programs.Module(source, target, _options.current().changed({"prebuilt": ()}))

    def finish(kernel: str) -> Image:
        image = module.image(kernel)
        return image._replace(cubin=_native.assemble(image.ptx, target)) if cubin else image

    return [program._replace(images=tuple(map(finish, program.plan.kernels))) for program in module.programs]


def build(
    modules: dict[str, str],
    targets: Sequence[str],
    folder: Path,
    jobs: int,
    cubin: bool,
    winners: Sequence[Winner] = (),
) -> Outcome:
    """Writes a bundle for each module, with every target that accepts it, and the tuning files that name them."""
    winners = [winner for winner in winners if winner.target in targets]
    names, wanted = dict(modules), {(source, target) for source in modules for target in targets}
    for winner in winners:
        # A tile is only known to be legal on the target that it won on.
        names = winner.modules | names
        wanted |= {(source, winner.target) for source in winner.modules}

    pool = concurrent.futures.ThreadPoolExecutor(jobs)
    try:
        tasks = {(s, t): pool.submit(_programs_of, s, t, cubin) for s in names for t in targets if (s, t) in wanted}
        for _ in progress(concurrent.futures.as_completed(tasks.values()), len(tasks), "compiling"):
            pass
    finally:
        # Ctrl-C must not wait for the whole queue.
        pool.shutdown(cancel_futures=True)

    outcome = Outcome([], [], [])
    for source, name in names.items():
        path = folder / (re.sub(r"\W", "_", name) + _programs.bundle_suffix(source))
        programs = []
        for target in (target for target in targets if (source, target) in wanted):
            try:
                programs += tasks[source, target].result()
            except CompileError as error:
                outcome.errors.append(f"{path.name} for {target}: {error}")
        if programs:
            _write(path, _native.write_bundle(programs), outcome)

    built = []
    for winner in winners:
        if any(tasks[source, winner.target].exception() for source in winner.modules):
            outcome.errors.append(f"the winner for '{winner.key}' in the tuning file {winner.table} is left out")
        else:
            built.append(winner)
    # The cache's own tuning files are the originals, and must lose nothing.
    if folder.resolve() != _cache.folder().resolve():
        _write_tables(folder, built, set(map(_cache.digest, modules)), outcome)
    return outcome


def _write_tables(folder: Path, winners: Sequence[Winner], rebuilt: set[str], outcome: Outcome) -> None:
    """Winners that earlier builds left in the folder stay, unless their module has been built again."""
    tables = {
        path: {
            key: entry
            for key, entry in _autotune.read_table(path).items()
            if _autotune.parse_key(key)[1] not in rebuilt
        }
        for path in _autotune.tables_in(folder)
    }
    for winner in winners:
        tables.setdefault(folder / "tuning" / winner.table.name, {})[winner.key] = winner.entry
    for path, table in tables.items():
        _write(path, _autotune.encode_table(dict(sorted(table.items()))), outcome)


def _write(path: Path, data: bytes, outcome: Outcome) -> None:
    if path.exists() and path.read_bytes() == data:
        outcome.unchanged.append(path)
    else:
        _cache.write_atomically(path, data)
        outcome.written.append(path)
