"""Tables and charts of a run, from the form in which it is saved as JSON."""

from __future__ import annotations

import itertools
import statistics
from pathlib import Path

from .harness import LIMIT, OURS, SWEEP
from .peers import optional

FASTEST = "the fastest peer"


def ratios(case: dict) -> dict[str, float]:
    """Each peer's time over that of our default configuration."""
    times = {name: result["microseconds"] for name, result in case["results"].items() if result["microseconds"]}
    if OURS not in times:
        return {}
    found = {name: time / times[OURS] for name, time in times.items() if not name.startswith((OURS, LIMIT))}
    return found | ({FASTEST: min(found.values())} if found else {})


def _share_of_limit(case: dict) -> float | None:
    limit, ours = (case["results"].get(name, {}).get("microseconds") for name in (LIMIT, OURS))
    return limit and ours and limit / ours


def _cell(case: dict, name: str) -> str:
    result = case["results"].get(name)
    if not result or result["failure"]:
        return "failed" if result else ""
    text = f"{result['microseconds']:.{2 if result['microseconds'] < 100 else 1}f}"
    if name in ratios(case):
        text += f" ({ratios(case)[name]:.2f}x)"
    if name == LIMIT:
        return text + (f" ({share:.2f}x)" if (share := _share_of_limit(case)) else "")
    errors = " and ".join(f"{error:.1e}" for error in result["errors"])
    return text + (f", errors {errors}" if case["group"].startswith("delta") else "")


def _rates(case: dict, bandwidth: float | None) -> str:
    time = case["results"][OURS]["microseconds"]
    rates = [f"{case['flops'] / time / 1e6:.0f} TFLOP/s"] if time and case["flops"] else []
    rates += [f"{case['bytes_moved'] / time * 1e6 / bandwidth:.0%} of copy"] if time and bandwidth else []
    if time and bandwidth and "product_rate" in case:
        least = max(case["bytes_moved"] / bandwidth, case["flops"] / case["product_rate"])
        rates.append(f"{least / time * 1e6:.0%} of the roofline")
    return ", ".join(rates)


def progress(case: dict, bandwidth: float | None) -> str:
    cells = (f"{name} {_cell(case, name)}" for name in case["results"])
    failures = (f"\n    {name}: {result['failure']}" for name, result in case["results"].items() if result["failure"])
    return " | ".join([f"{case['group']} {case['name']}", *cells, _rates(case, bandwidth)]) + "".join(failures)


def _groups(run: dict) -> list[tuple[str, list[dict]]]:
    names = dict.fromkeys(case["group"] for case in run["cases"])
    return [(name, [case for case in run["cases"] if case["group"] == name]) for name in names]


def _device(run: dict) -> str:
    return run["device"] + (f" with {run['sm_count']} SMs" if run.get("sm_count") else "")


def _sweeps(run: dict) -> dict[str, dict[int, float]]:
    """For each layer that was swept, the ratio at each M."""
    return {
        group.removeprefix(f"{SWEEP}, "): {
            int(case["name"].partition("x")[0]): ratios(case)[FASTEST] for case in cases if ratios(case)
        }
        for group, cases in _groups(run)
        if group.startswith(SWEEP) and any(map(ratios, cases))
    }


def _means(cases: list[dict]) -> list[str]:
    peers = list(dict.fromkeys(name for case in cases for name in ratios(case)))
    found = {
        peer: [ratios(case)[peer] for case in cases if peer in ratios(case)]
        for peer in (peers if len(peers) > 2 else peers[:1])
    }
    found[LIMIT] = list(filter(None, map(_share_of_limit, cases)))
    return [
        f"against {peer}: mean {statistics.geometric_mean(values):.2f}x, least {min(values):.2f}x, "
        f"over {len(values)} of {len(cases)} cases"
        for peer, values in found.items()
        if values
    ]


def summary(run: dict) -> str:
    return "\n".join(f"{group} {line}" for group, cases in _groups(run) for line in _means(cases))


def markdown(run: dict) -> str:
    bandwidth = run["copy_bandwidth"]
    lines = [
        f"{_device(run)}; " + ", ".join(f"{name} {version}" for name, version in run["versions"].items()) + ".",
        "Times are in microseconds. A ratio is the peer's time over ours, and a mean is geometric.",
        *([f"Drawn cases have seed {run['seed']}."] if any("drawn" in case["group"] for case in run["cases"]) else []),
        *([f"A copy ran at {bandwidth / 1e12:.2f} TB/s."] if bandwidth else []),
        *(f"Config {index} is `{config}`." for index, config in enumerate(run["configs"])),
    ]
    if sweeps := _sweeps(run):
        rows = [["M", *sweeps], ["---"] * (len(sweeps) + 1)]
        for m in sorted(set().union(*sweeps.values())):
            rows.append([str(m), *(f"{sweep[m]:.2f}" if m in sweep else "" for sweep in sweeps.values())])
        lines += ["", "### The ratio against M, for each NxK", "", *(f"| {' | '.join(row)} |" for row in rows)]
    for group, cases in _groups(run):
        names = list(dict.fromkeys(name for case in cases for name in case["results"]))
        rows = [["Case", *names, "Our rate", "Our launches"], ["---"] * (len(names) + 3)]
        for case in cases:
            ours = case["results"][OURS]
            launches = f"{len(ours['kernels'])}{', dependent' if ours['dependent_launch'] else ''}"
            rows.append([case["name"], *(_cell(case, name) for name in names), _rates(case, bandwidth), launches])
        lines += ["", f"### {group}", "", *(f"| {' | '.join(row)} |" for row in rows), ""]
        lines += [f"- {line}" for line in _means(cases)]
    return "\n".join(lines) + "\n"


def chart(run: dict, path: Path) -> None:
    """A dot for each case and peer, so that losses show as plainly as wins."""
    groups = [
        (group, cases) for group, cases in _groups(run) if any(map(ratios, cases)) and not group.startswith(SWEEP)
    ]
    figures = optional("matplotlib.figure") if groups else None
    if not figures:
        return
    heights = [len(cases) + 2 for _, cases in groups]
    figure = figures.Figure(figsize=(9, 0.2 * sum(heights) + 0.5 * len(groups) + 0.6), layout="constrained")
    for axes, (group, cases) in zip(
        figure.subplots(len(groups), 1, squeeze=False, height_ratios=heights)[:, 0], groups
    ):
        peers = dict.fromkeys(name for case in cases for name in ratios(case) if name != FASTEST)
        for peer, marker in zip(peers, itertools.cycle("osD^")):
            points = [(ratios(case)[peer], row) for row, case in enumerate(cases) if peer in ratios(case)]
            axes.plot(*zip(*points), marker, label=peer, markersize=5)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xlim=(0, None), ylim=(len(cases) - 0.5, -0.5))
        axes.set_title(group, loc="left")
        axes.set_yticks(range(len(cases)), [case["name"] for case in cases], fontsize=8)
        axes.grid(color="0.9")
        axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    figure.supxlabel(f"The peer's time over kernel-mlir's, on {_device(run)}: above 1, ours is faster", fontsize=10)
    figure.savefig(path, dpi=110)


def headline(run: dict, path: Path) -> None:
    """A row for each group, against each case's fastest peer: every case as a dot, and their mean."""
    rows = {
        group: values
        for group, cases in _groups(run)
        if (values := [found[FASTEST] for found in map(ratios, cases) if found])
    }
    figures = optional("matplotlib.figure") if rows else None
    if not figures:
        return
    figure = figures.Figure(figsize=(9, 0.36 * len(rows) + 0.9), layout="constrained")
    axes = figure.subplots()
    for row, values in enumerate(rows.values()):
        mean = statistics.geometric_mean(values)
        axes.barh(row, mean, height=0.7, color="#9ecae1")
        axes.plot(values, [row] * len(values), "o", color="#08519c", markersize=3)
        axes.annotate(f"{mean:.2f}x", (max(values), row), (6, 0), textcoords="offset points", va="center")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.margins(x=0.1, y=0.02)
    axes.invert_yaxis()
    axes.set_xlabel(f"Speed-up over the fastest peer on {_device(run)}\nBars are geometric means, and dots are cases")
    figure.savefig(path, dpi=110)


def against_rows(run: dict, path: Path) -> None:
    """A line for each layer that was swept."""
    sweeps = _sweeps(run)
    figures = optional("matplotlib.figure") if sweeps else None
    if not figures:
        return
    figure = figures.Figure(figsize=(11, 2 * len(sweeps) + 0.6), layout="constrained")
    for axes, (layer, sweep) in zip(figure.subplots(len(sweeps), 1, squeeze=False, sharex=True)[:, 0], sweeps.items()):
        axes.plot(list(sweep), list(sweep.values()), "o-", color="#08519c", markersize=2.5, linewidth=1)
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(f"NxK = {layer}", loc="left", fontsize=10)
        axes.grid(color="0.9")
    figure.supxlabel(f"M. The ratio is cuBLAS's time over kernel-mlir's, on {_device(run)}", fontsize=10)
    figure.savefig(path, dpi=110)
