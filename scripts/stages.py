"""Runs the named stages of the test suite, or all of them, and counts the results.

Each stage uses every core when it can, but starts, links or ends on one. So two run at a time.
"""

import argparse
import concurrent.futures
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import tidy

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("KERNEL_BUILD_DIR", ROOT / "build"))
JOBS = min(8, len(os.sched_getaffinity(0)))
OLDER_TARGETS = "sm_75,sm_80,sm_86,sm_89"


def sources(*suffixes):
    folders = ("benchmarks", "examples", "include", "lib", "python", "scripts", "test", "tools")
    return sorted(path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in suffixes)


def verdict(*command):
    """For a tool that passes or fails as a whole."""
    return Counter(["failed" if subprocess.run(command, cwd=ROOT).returncode else "passed"])


def suite(*command, report_flag):
    """For a runner that writes JUnit XML. A crash, or running nothing, is a failure too."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.xml"
        status = subprocess.run([*command, f"{report_flag}{report}"], cwd=ROOT).returncode
        for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
            tags = {child.tag for child in case}
            counts["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"] += 1
    if status or not counts:
        counts["failed"] = max(counts["failed"], 1)
    return counts


def pytest(*arguments):
    return suite(sys.executable, "-m", "pytest", "-q", f"-n{JOBS}", *arguments, report_flag="--junitxml=")


def conformance(backend, targets, *arguments):
    return pytest("test/conformance", f"--backend={backend}", f"--targets={targets}", *arguments)


def lit(args):
    tool = re.search(r"^KERNEL_LIT:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)[1]
    return suite(tool, "-sv", "--no-progress-bar", BUILD / "test", report_flag="--xunit-xml-output=")


def unit(args):
    programs = sorted((BUILD / "bin").glob("*-tests"))
    results = [suite(program, "--gtest_brief=1", report_flag="--gtest_output=xml:") for program in programs]
    return sum(results, Counter()) or Counter(failed=1)


def python(args):
    return pytest("test", "--ignore=test/conformance", "--ignore=test/Install", "--ignore=test/engines")


def engines(args):
    """Each engine has a process to itself, since it changes Triton and transformers for all that runs beside it."""
    if sys.version_info < (3, 11):
        print("The serving engines need Python 3.11.")
        return Counter(skipped=1)
    return pytest("test/engines/in_vllm", "-n0") + pytest("test/engines/in_sglang", "-n0")


def install(args):
    return pytest("test/Install", "-n0")


def reference(args):
    return conformance("reference", "sm_90a")


def simulator(args):
    return conformance("simulator", f"{OLDER_TARGETS},sm_90a")


def examples(args):
    return verdict(ROOT / "scripts/run.sh")


def fuzz(args):
    if not shutil.which("clang++-22") or "clang" not in os.environ.get("CXX", "clang"):
        print("The fuzzers need clang.")
        return Counter(skipped=1)
    return verdict(ROOT / "scripts/fuzz.sh", str(args.seed))


def gpu(args):
    query = [
        sys.executable,
        "-c",
        "from kernel_mlir.runtime import _native as n; print(*(g.target for g in n.gpus()[:1]))",
    ]
    own = subprocess.run(query, capture_output=True, text=True, check=True).stdout.strip()
    if not own:
        print("There is no GPU.")
        return Counter(skipped=1)
    # Only Hopper has the shared memory for every older target's kernels.
    return conformance("cuda", f"{OLDER_TARGETS},{own}" if own == "sm_90a" else own, "-n2")


def clang_format(args):
    return verdict("clang-format-22", "--dry-run", "--Werror", *sources(".c", ".cpp", ".h"))


def clang_tidy(args):
    return tidy.check_all(BUILD, sources(".c", ".cpp"), JOBS)


def ruff(args):
    command = (sys.executable, "-m", "ruff")
    return verdict(*command, "check", *sources(".py")) + verdict(*command, "format", "--check", *sources(".py"))


def mypy(args):
    return verdict(sys.executable, "-m", "mypy", "--cache-dir", BUILD / "mypy")


# Quick checks come first, for their news. Then the longest, so that short ones fill the end.
STAGES = {
    stage.__name__.replace("_", "-"): stage
    for stage in (
        examples,
        clang_format,
        ruff,
        mypy,
        lit,
        fuzz,
        python,
        simulator,
        clang_tidy,
        engines,
        install,
        reference,
        unit,
        gpu,
    )
}
# `examples` runs CMake on the folder that the others read, and `gpu` needs all of the device's memory.
ALONE = ("examples", "gpu")


def run_here(name: str, args: argparse.Namespace) -> Counter[str]:
    try:
        return STAGES[name](args)
    except (OSError, subprocess.CalledProcessError, ElementTree.ParseError) as error:
        print(f"error: {error}")
        return Counter(failed=1)


def run_apart(name: str, seed: int, is_alone: bool) -> tuple[Counter[str], float]:
    """In a process of its own. Beside another stage, its output is held until it ends. Also returns its seconds."""
    start = time.monotonic()
    print(f"==> {name}{'' if is_alone else ' has started'}\n", end="", flush=True)
    with tempfile.NamedTemporaryFile("r") as report:
        command = [sys.executable, "-u", __file__, name, f"--seed={seed}", f"--report={report.name}"]
        held = {} if is_alone else {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        output = subprocess.run(command, text=True, errors="replace", **held).stdout
        # A stage that crashed has reported nothing.
        counts = Counter(json.loads(report.read() or '{"failed": 1}'))
    if not is_alone:
        print(f"==> {name}\n{output}", end="", flush=True)
    return counts, time.monotonic() - start


def run_all(names: Sequence[str], seed: int) -> dict[str, tuple[Counter[str], float]]:
    results = {}
    for is_alone, group in itertools.groupby(names, lambda name: name in ALONE or len(names) == 1):
        pool = concurrent.futures.ThreadPoolExecutor(1 if is_alone else 2)
        try:
            started = {name: pool.submit(run_apart, name, seed, is_alone) for name in group}
            results |= {name: future.result() for name, future in started.items()}
        finally:
            # Ctrl-C must not start the stages that are still queued.
            pool.shutdown(cancel_futures=True)
    return results


def main():
    parser = argparse.ArgumentParser(prog="scripts/test.sh", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--seed", type=int, default=0, help="for the fuzzers")
    parser.add_argument("--only-parse", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--report", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    for name in set(args.stages) - STAGES.keys():
        parser.error(f"there is no stage {name!r}; the stages are {', '.join(STAGES)}")
    if args.only_parse:
        return 0
    if args.report:
        args.report.write_text(json.dumps(run_here(args.stages[0], args)))
        return 0

    # The stages share one kernel cache, in which a kernel that two of them want is compiled once.
    with tempfile.TemporaryDirectory(prefix="kernel-mlir-cache-") as cache:
        os.environ.update(
            KERNEL_BUILD_DIR=str(BUILD),
            KERNEL_MLIR_CACHE_DIR=cache,
            OMP_NUM_THREADS="1",
            PYTHONPATH=str(BUILD / "python"),
        )
        results = run_all(list(dict.fromkeys(args.stages or STAGES)), args.seed)
    print()
    for name, (counts, seconds) in results.items():
        print(f"{name:13}{seconds:5.0f} s  {', '.join(f'{count} {kind}' for kind, count in counts.items())}")
    total = sum((counts for counts, _ in results.values()), Counter())
    print(f"{total['passed']} passed, {total['failed']} failed")
    return int(total["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
