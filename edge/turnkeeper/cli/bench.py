"""`turnkeeper bench`: time the live path against its budgets."""

import argparse
import json
import sys
from collections.abc import Iterator

from turnkeeper.board import bench
from turnkeeper.cli import arguments

_STAGES = {
    "frame": "voice and features",
    "models": "SVMs and tree",
    "encoder": "encoder",
    "words": "words",
    "transcript": "transcript",
    "event": "frame to event",
    "start": "quiet to speech",
}
_TIMES = ("p50", "p99", "worst", "budget")


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_model(parser)
    parser.add_argument("--compare", metavar="NAME_OR_BUNDLE", help="time a second bundle too")
    parser.add_argument(
        "--seconds",
        type=_seconds,
        default=bench.SECONDS,
        help="of audio, for each bundle (default: %(default)g)",
    )
    arguments.add_json(parser)


def run(args: argparse.Namespace) -> int:
    results = []
    for model in filter(None, (args.model or "default", args.compare)):
        if sys.stderr.isatty():
            print(f"Timing {model} for {args.seconds:g} s...", file=sys.stderr)
        results.append(bench.measure(model, args.domain, args.words, args.seconds))
    ok = all(result["ok"] for result in results)
    chosen = next((result for result in results if result["ok"]), results[-1])
    report = {"ok": ok, "settings": chosen["settings"], "board": bench.board(), "bundles": results}
    print(json.dumps(report) if args.json else "\n".join(describe(report)))
    return int(not ok)


def describe(report: bench.Result) -> Iterator[str]:
    board, results = report["board"], report["bundles"]
    heat = "unknown" if board["temperature"] is None else f"{board['temperature']:.0f} C"
    throttling = "unknown" if board["throttling"] is None else ", ".join(board["throttling"])
    yield f"{board['model']}, {board['cores']} cores, load {board['load']:g}"
    yield f"temperature: {heat}; throttling: {throttling or 'none'}"
    for result in results:
        yield ""
        yield from _table(result)
    yield ""
    if len(results) == 2:
        first, second = results
        yield (
            f"Against {first['model']}, {second['model']} takes "
            f"{second['cpu'] / first['cpu']:.0%} of the CPU and "
            f"{second['memory_mb'] / first['memory_mb']:.0%} of the memory."
        )
    for result in results:
        missed = ", ".join(_STAGES[name] for name in result["missed"])
        verdict = f"misses the budget of: {missed}" if missed else "meets every budget"
        yield f"Verdict: {result['model']} {verdict}."
    if not report["ok"] and (board["throttling"] or board["load"] > board["cores"]):
        yield "The board was throttled or busy: see to that, and run this again."
    tried = any(result["ok"] for result in results)
    yield "Settings that suit this board:" if tried else "Settings to try next:"
    yield from (f"  {key} = {json.dumps(value)}" for key, value in report["settings"].items())


def _table(result: bench.Result) -> Iterator[str]:
    yield f"{result['model']}:"
    yield f"  {'stage (ms)':<20}" + "".join(f"{title:>9}" for title in (*_TIMES, "count"))
    for name, stage in result["stages"].items():
        if stage["count"] or name in result["missed"]:
            times = "".join(f"{(stage[key] or 0) * 1000:>9.2f}" for key in _TIMES)
            outcome = "MISSED" if name in result["missed"] else "ok"
            outcome += f" ({late} late)" if (late := bench.late(stage)) else ""
            yield f"  {_STAGES[name]:<20}{times}{stage['count']:>9}  {outcome}"
    yield (
        f"  CPU {result['cpu']:.1%} of one core, memory {result['memory_mb']:.0f} MB, "
        f"start-up {result['start_up']:.2f} s"
    )


def _seconds(text: str) -> float:
    try:
        if 5 <= float(text) <= 86_400:  # the sample's first turn must fit
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 5 to 86400")
