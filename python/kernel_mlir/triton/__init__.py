"""Translates Triton kernels into the `tile` dialect, and launches them. Triton is imported on first use."""

from ._launch import Kernel, compile
from ._translate import translate

__all__ = ["Kernel", "compile", "translate"]
