"""The disk cache.

An entry is a folder for one module, target and compiler build. It holds a bundle
of the plans and a bundle for each kernel, which carry their own checksums, and
readable copies of the IR and PTX that are never read back. Files appear by
renaming. Locks only save work: the system drops one when its holder dies.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import hashlib
import os
import shutil
import stat
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..support import _settings
from . import _native
from ._native import Program

Built = tuple[list[Program], Mapping[str, str]]
"""Programs to store, and readable texts by their file names' suffixes."""

_LOCK_PATIENCE_SECONDS = 120
_EVICTION_INTERVAL_BYTES = 1 << 20
_MOST_CONSTANT_BYTES = 1 << 24

_warned: set[Path] = set()
_written_since_eviction: dict[Path, int] = {}


class Entry(NamedTuple):
    path: Path
    size: int
    last_used: float


def folder() -> Path:
    """The chosen folder, or where that is shared as a container's volume is, this user's own folder inside it."""
    root = _chosen_folder()
    with contextlib.suppress(OSError):
        status = root.stat()
        if stat.S_ISDIR(status.st_mode) and status.st_uid in (os.geteuid(), 0) and not _is_trusted(status):
            return root / f"user-{os.geteuid()}"
    return root


def _is_trusted(status: os.stat_result) -> bool:
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _chosen_folder() -> Path:
    if chosen := _settings.folder("KERNEL_MLIR_CACHE_DIR"):
        return Path(chosen)
    return Path(_settings.folder("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "kernel-mlir"


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


def fetch(source: str, target: str, item: str, build: Callable[[], Built]) -> list[Program]:
    """The programs stored for one item of a module, which are built and stored if need be."""
    root = trusted_folder()
    if root is None:
        return build()[0]
    entry = root / "kernels" / digest(source, target, _native.build_id())
    # Names come from users, so they reach a path only as a hash.
    path = entry / f"{digest(entry.name, item)}.bundle"
    if programs := _read(path):
        return programs
    with locked(path):
        if programs := _read(path):
            return programs
        programs, texts = build()
        # Weights are as quickly taken from their module, and would push every kernel out.
        if sum(program.constant_bytes for program in programs) > _MOST_CONSTANT_BYTES:
            return programs
        files = {path.with_suffix(suffix): text.encode() for suffix, text in texts.items()}
        files[path] = _native.write_bundle(programs) + path.stem.encode()
        try:
            for file, data in files.items():
                _replace(file, data)
        except OSError as error:
            warn_once(root, f"cannot be written ({error.strerror})")
    _evict(root, entry, sum(map(len, files.values())))
    return programs


def trusted_folder() -> Path | None:
    """The cache, unless someone else could have put code in it."""
    root = folder()
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        # In a shared folder, anyone could have left a link under our name.
        status = root.stat() if root == _chosen_folder() else root.lstat()
    except OSError as error:
        warn_once(root, f"cannot be created ({error.strerror})")
        return None
    if not _is_trusted(status):
        warn_once(root, "is not trusted, since another user can write to it")
        return None
    return root


def warn_once(root: Path, problem: str) -> None:
    if root not in _warned:
        _warned.add(root)
        message = f"the kernel-mlir cache {root} {problem}; set KERNEL_MLIR_CACHE_DIR to a folder of your own"
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def _read(path: Path) -> list[Program] | None:
    try:
        with path.open("rb") as file:
            # Whoever shares the folder above ours could have swapped it since it was checked.
            data = file.read() if _is_trusted(os.fstat(file.fileno())) else b""
        name = path.stem.encode()
        # The name at the end shows a sound file that is in another's place.
        programs = _native.read_bundle(data[: -len(name)]) if data.endswith(name) else None
    except (OSError, ValueError):
        return None
    with contextlib.suppress(OSError):
        os.utime(path.parent)
    return programs


def _make_folders(path: Path) -> None:
    """Whatever the umask, only we may write to them."""
    if not path.is_dir():
        _make_folders(path.parent)
        path.mkdir(mode=0o755, exist_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    """For a file that a user may have linked elsewhere: the link stays, and what it points to is replaced."""
    _replace(_followed(path), data)


def _followed(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    if target.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(path))
    return target


def _replace(path: Path, data: bytes) -> None:
    _make_folders(path.parent)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644), "wb") as file:
            file.write(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits for whoever is building `path`, but not for ever: they may be stopped."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            # Every link to one file shares its lock.
            path = _followed(path)
            _make_folders(path.parent)
            lock = stack.enter_context(path.with_suffix(".lock").open("ab"))
            deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
            while time.monotonic() < deadline:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    time.sleep(0.02)
                else:
                    # A forked child would otherwise keep the lock after we close it.
                    stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)
                    break
        yield


def entries(root: Path) -> list[Entry]:
    """Least recently used first."""
    found = []
    for path in (root / "kernels").glob("[0-9a-f]" * 32):
        with contextlib.suppress(OSError):
            found.append(Entry(path, sum(file.stat().st_size for file in path.iterdir()), path.stat().st_mtime))
    return sorted(found, key=lambda entry: entry.last_used)


def _evict(root: Path, keep: Path, written: int) -> None:
    """Listing the cache is slow, so that waits until a share of the limit has been written."""
    limit = _settings.cache_bytes()
    pending = _written_since_eviction.get(root, limit) + written
    if pending < min(_EVICTION_INTERVAL_BYTES, limit // 16):
        _written_since_eviction[root] = pending
        return
    _written_since_eviction[root] = 0
    found = entries(root)
    excess = sum(entry.size for entry in found) - limit
    for entry in found:
        if excess > 0 and entry.path != keep:
            shutil.rmtree(entry.path, ignore_errors=True)
            excess -= entry.size


def clear(root: Path) -> int:
    """Removes every kernel, and returns how many entries there were."""
    found = entries(root)
    for entry in found:
        shutil.rmtree(entry.path, ignore_errors=True)
    return len(found)
