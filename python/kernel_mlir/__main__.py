"""Shows kernel-mlir's environment, manages its cache, and builds bundles ahead of time."""

from __future__ import annotations

import argparse
import importlib.metadata
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from . import __version__
from .runtime import _cache, _native, _options
from .support import _settings
from .support._errors import LaunchError
from .tools import _ahead_of_time


def _show_environment() -> None:
    def installed(name: str) -> str:
        try:
            return importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            return "not installed"

    options, entries = _options.current(), _cache.entries(_cache.folder())
    limit = _settings.cache_bytes()
    used = f"{len(entries)} entries, {sum(e.size for e in entries) / 2**20:.1f} of {limit / 2**20:g} MiB"
    rows = {
        "kernel-mlir": f"{__version__}, build {_native.build_id()[:12]}, in {Path(__file__).parent}",
        "python": sys.version.split()[0],
        **{name: installed(name) for name in ("apache-tvm-ffi", "torch")},
        "targets": ", ".join(_native.TARGETS),
        "cache": f"{_cache.folder()}: {used}" if options.cache else "off",
        "prebuilt": ", ".join(options.prebuilt) or "none",
        "compiling": "allowed" if options.compile else "forbidden",
    }
    try:
        for ordinal, gpu in enumerate(_native.list_gpus()):
            cuda = f"{gpu.driver_version // 1000}.{gpu.driver_version % 1000 // 10}"
            rows[f"GPU {ordinal}"] = f"{gpu.name}, {gpu.sm_count} SMs, target {gpu.target}, driver for CUDA {cuda}"
    except LaunchError as error:
        rows["GPU"] = f"none: {error}"
    for name, value in rows.items():
        print(f"{name:16}{value}")


def _list_cache() -> None:
    for entry in _cache.entries(_cache.folder()):
        source = "".join(path.read_text(errors="replace") for path in entry.path.glob("*.source"))
        header = re.match(r"// (\w+)\n(?:.*?func\.func @(\w+))?", source, re.DOTALL)
        target, name = (header[1], header[2] or "?") if header else ("?", "?")
        used = time.strftime("%Y-%m-%d %H:%M", time.localtime(entry.last_used))
        kernels = len(list(entry.path.glob("*.ptx")))
        print(f"{used}  {entry.size >> 10:6} KiB  {target:6}  {name:20} {kernels} kernels  {entry.path}")


def _build(args: argparse.Namespace) -> int:
    spellings = args.targets.lower().replace(",", " ").split()
    targets = list(dict.fromkeys(map(_native.target_name, _native.TARGETS if spellings == ["all"] else spellings)))
    if not targets:
        raise ValueError(f"--targets is empty; it must be 'all', or some of {', '.join(_native.TARGETS)}")
    if args.jobs < 1:
        raise ValueError(f"--jobs is {args.jobs}; it must be at least 1")
    output = Path(_settings.expanded(args.output, "--output"))
    winners: list[_ahead_of_time.Winner] = []
    modules = _ahead_of_time.collect([Path(_settings.expanded(file, "a file")) for file in args.files], winners)
    if not modules:
        raise ValueError("the files call no kernel_mlir op, so there is nothing to build")
    written, unchanged, errors = _ahead_of_time.build(modules, targets, output, args.jobs, args.cubin, winners)
    for error in errors:
        print(f"error: {error}", file=sys.stderr)
    print(f"{len(written)} written, {len(unchanged)} unchanged, {len(errors)} failed, in {output}")
    return int(bool(errors))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m kernel_mlir", description=__doc__)
    commands = parser.add_subparsers(dest="command")
    commands.add_parser("info", help="show versions, settings and GPUs (the default)")
    commands.add_parser("folder", help="print the folder that holds libkernel_mlir.so and include/")
    cache = commands.add_parser("cache", help="list or clear the disk cache")
    cache.add_argument("action", nargs="?", choices=["list", "clear"], default="list")
    build = commands.add_parser("build", help="compile every variant of some modules into bundles")
    build.add_argument("files", nargs="+", type=Path, help=".mlir files, or Python scripts that call our ops")
    build.add_argument("-o", "--output", type=Path, required=True, help="the folder for the bundles")
    build.add_argument("--targets", default="sm_90a", help="comma-separated, or 'all' (default sm_90a)")
    build.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    build.add_argument("--cubin", action="store_true", help="add machine code, which needs ptxas")
    args = parser.parse_args(argv)
    try:
        if args.command == "build":
            return _build(args)
        if args.command == "folder":
            print(Path(__file__).parent)
        elif args.command != "cache":
            _show_environment()
        elif args.action == "clear":
            print(f"removed {_cache.clear(_cache.folder())} entries from {_cache.folder()}")
        else:
            _list_cache()
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
