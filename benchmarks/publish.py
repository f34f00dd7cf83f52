"""Writes the manual's data file and charts from saved runs, and prints each group's mean and least ratio.

python -m benchmarks.publish docs RUN.json...
"""

from __future__ import annotations

import argparse
import csv
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import report
from .harness import SWEEP

Run = dict[str, Any]


def merged(runs: Sequence[Run]) -> Run:
    """A case is taken whole from the last run that has it, so that every ratio is of one run's times."""
    cards = sorted({f"{run['device']} with {run['sm_count']} SMs" for run in runs})
    if len(cards) > 1:
        raise ValueError(f"the runs are from different cards: {' and '.join(cards)}")
    groups: dict[str, dict[str, Any]] = {}
    for case in (case for run in runs for case in run["cases"]):
        groups.setdefault(case["group"], {})[case["name"]] = case
    return runs[-1] | {"cases": [case for cases in groups.values() for case in cases.values()]}


def write_cases(run: Run, path: Path) -> None:
    """A contender that failed has no time."""
    with path.open("w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["group", "case", "contender", "microseconds", "error"])
        for case in (case for case in run["cases"] if not case["group"].startswith(SWEEP)):
            for name, result in case["results"].items():
                time, error = result["microseconds"], result["error"]
                figures = "" if time is None else f"{time:.2f}", "" if error is None else f"{error:.1e}"
                rows.writerow([case["group"], case["name"], name, *figures])


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.publish", description=__doc__)
    parser.add_argument("folder", type=Path, help="for cases.csv, speed.png and rows.png")
    parser.add_argument("runs", type=Path, nargs="+", help="as `python -m benchmarks` saves them")
    args = parser.parse_args(argv)
    try:
        run = merged([json.loads(path.read_bytes()) for path in args.runs])
        write_cases(run, args.folder / "cases.csv")
    except KeyError as error:
        parser.error(f"a file is not a saved run: it has no {error}")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    drawn = [case for case in run["cases"] if "drawn" in case["group"]]
    report.headline(run | {"cases": drawn}, args.folder / "speed.png")
    report.against_rows(run, args.folder / "rows.png")
    print(report.summary(run))


if __name__ == "__main__":
    main()
