"""Spreads work that releases the GIL over a few threads."""

from __future__ import annotations

import collections
import contextlib
import contextvars
import os
import threading
from collections.abc import Callable, Iterable

_MOST_THREADS = 16


def for_each(work: Callable[[str], None], items: Iterable[str]) -> None:
    """Raises what a plain loop would. `work` must be safe to repeat: what fails in a helper is done again here."""
    waiting = collections.deque(items)
    failed: list[str] = []

    def take() -> str | None:
        try:
            return waiting.popleft()
        except IndexError:
            return None

    def help_out() -> None:
        while (item := take()) is not None:
            try:
                work(item)
            except BaseException:
                failed.append(item)
                return

    item, helpers = take(), []
    try:
        # A process that may start no thread, as when it is ending, does the work alone.
        with contextlib.suppress(RuntimeError):
            for _ in range(min(len(waiting), len(os.sched_getaffinity(0)) - 1, _MOST_THREADS - 1)):
                helper = threading.Thread(target=contextvars.copy_context().run, args=(help_out,))
                helper.start()
                helpers.append(helper)
        while item is not None:
            work(item)
            item = take()
    finally:
        waiting.clear()
        for helper in helpers:
            helper.join()
    for item in failed:
        work(item)
