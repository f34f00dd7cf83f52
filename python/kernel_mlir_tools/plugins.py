"""The entry points that serving engines call in each of their processes. Unless asked, they import nothing."""

import os


def _plug_into(engine: str) -> None:
    if os.environ.get("KERNEL_MLIR_REPLACE", "").strip(" \t\r\n\"'"):
        from kernel_mlir.engines._plugin import plug_into

        plug_into(engine)


def vllm() -> None:
    _plug_into("vllm")


def sglang() -> None:
    _plug_into("sglang")
