"""Puts the wheel's tools on the path. It is outside `kernel_mlir`, whose import takes as long as PyTorch's."""

import os
import signal
import sys
from typing import NoReturn


def _become(tool: str) -> NoReturn:
    # Python ignores these, and the tool would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(
        os.path.join(os.path.dirname(os.path.dirname(__file__)), "kernel_mlir", "bin", tool), [tool, *sys.argv[1:]]
    )


def opt() -> NoReturn:
    _become("kernel-opt")


def run() -> NoReturn:
    _become("kernel-run")


def lsp_server() -> NoReturn:
    _become("kernel-lsp-server")
