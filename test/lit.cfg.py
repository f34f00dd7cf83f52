# ruff: noqa: F821
"""The .mlir tests. lit provides `config`."""

import os
import shutil
import sys

import lit.formats

config.name = "kernel-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["conformance", "python", "Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "test")

path = os.pathsep.join([os.path.join(config.build_dir, "bin"), config.llvm_tools_dir, os.environ["PATH"]])
config.environment["PATH"] = path
config.environment["KERNEL_MLIR_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.substitutions.append(("%examples", os.path.join(config.source_dir, "examples")))

if shutil.which("ptxas", path=path):
    config.available_features.add("ptxas")

plugin = os.path.join(config.build_dir, "lib", "libKernelPlugin.so")
if os.path.exists(plugin):
    config.available_features.add("plugin")

config.substitutions += [
    ("%build", config.build_dir),
    ("%cmake", config.cmake),
    ("%cxx_flags", config.cxx_flags),
    ("%cxx", config.cxx),
    ("%llvm_libs", config.llvm_lib_dir),
    ("%mlir_dir", config.mlir_dir),
    ("%mlir-opt-with-plugin", f"mlir-opt --load-dialect-plugin={plugin} --load-pass-plugin={plugin}"),
    ("%python", sys.executable),
]
