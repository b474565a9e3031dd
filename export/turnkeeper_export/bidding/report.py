"""The results as data, as the paper's tables, and as a picture."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from turnkeeper.dialogue import state as dialogue
from turnkeeper.dialogue.policy import Menu
from turnkeeper.dialogue.state import BIDS, SYSTEM
from turnkeeper_export.bidding import experiment, paper
from turnkeeper_export.bidding.assumptions import CHOICES
from turnkeeper_export.bidding.dialogues import ASK, INFORM, KEEP, NO_CHOICE, PASS, Log
from turnkeeper_export.bidding.experiment import Plan, Results
from turnkeeper_export.bidding.users import USERS

OFF_THE_MENU = "<something unavailable>"
COLUMN = 18  # characters
SYSTEM_WORDS = {
    dialogue.ANSWER: "{answer}",
    dialogue.REFUSE: "we do not have that {slot}",
    dialogue.LIST: "for {slot} we have {fillers}",
    dialogue.QUERY: "which {slot}?",
    dialogue.BYE: "bye",
}
USER_WORDS = {INFORM: "{slot}: {filler}", ASK: "for {slot}, is there {filler}?", PASS: "well..."}

Grid = dict[str, dict[str, float]]  # by regime, then by kind of user


def grid(results: Results, measure: Callable[[Log], float], over: Callable = np.mean) -> Grid:
    cells: Grid = {}
    for (regime, users), trials in results.items():
        value = over([measure(trial.log) for trial in trials])
        cells.setdefault(regime, {})[users] = round(float(value), 4)
    return cells


def summarise(plan: Plan, results: Results, menu: Menu) -> dict[str, Any]:
    """What `--json` prints. Bids and samples are for the last kind of user in the plan."""
    last = {regime: results[regime, plan.users[-1]] for regime in plan.regimes}
    return {
        "cost": grid(results, experiment.cost),
        "cost_deviation": grid(results, experiment.cost, np.std),
        "failures": grid(results, experiment.failures),
        "ufiq": grid(results, experiment.ufiq),
        "unnecessary_informs": grid(results, experiment.unnecessary_informs),
        "bid_shares": experiment.bid_shares(last["IDTB"]) if "IDTB" in last else {},
        "samples": {regime: sample(last[regime][0].log, regime, menu) for regime in last},
        "assumptions": plan.assume._asdict(),
        "protocol": {"policies": plan.policies, "epochs": plan.epochs, "seed": plan.seed},
    }


def sample(log: Log, regime: str, menu: Menu) -> list[str]:
    """The first dialogue whose cost is as near to the mean as any."""
    number = np.abs(log.costs - log.costs.mean()).argmin()
    return [
        f"{_turn_taking(line, regime):<26}{_words(line, menu)}"
        for line in log.utterances[log.utterances["dialogue"] == number]
    ]


def wanted_filler(line: np.void, menu: Menu) -> str:
    return list(menu.values())[line["slot"]][0] if line["available"] else OFF_THE_MENU


def _words(line: np.void, menu: Menu) -> str:
    slot = list(menu)[line["slot"]]
    speaker, words = ("S", SYSTEM_WORDS) if line["speaker"] == SYSTEM else ("U", USER_WORDS)
    return f"{speaker}: " + words[line["act"]].format(
        slot=slot,
        filler=wanted_filler(line, menu),
        fillers=textwrap.shorten(", ".join(menu[slot]), 50, placeholder=" ..."),
        answer="yes" if line["available"] else "no",
    )


def _turn_taking(line: np.void, regime: str) -> str:
    if line["turn_action"] == NO_CHOICE:
        return ""
    if regime == "KR":
        return "S keeps" if line["turn_action"] == KEEP else "S releases"
    return f"S {BIDS[line['turn_action']]:<8} U {line['user_bid']:.2f}"


def as_text(summary: Mapping[str, Any], beside_paper: bool) -> Iterator[str]:
    """The lines that `simulate` prints."""

    def table(title: str, cells: Grid, theirs: Mapping, digits: int) -> Iterator[str]:
        yield f"\n{title}"
        yield _row("", next(iter(cells.values())))
        for regime, ours in cells.items():
            papers = dict(zip(USERS, theirs.get(regime, ()), strict=False)) if beside_paper else {}
            yield _row(regime, (_beside(ours[kind], papers.get(kind), digits) for kind in ours))

    protocol = summary["protocol"]
    yield (
        f"Policies a cell: {protocol['policies']}, each trained on "
        f"{protocol['epochs'] * experiment.EPOCH:,} dialogues and tested on "
        f"{experiment.TEST_DIALOGUES:,}. Seed {protocol['seed']}."
    )
    yield "SU: Single-Utterance. KR: Keep-Or-Release. IDTB: Importance-Driven Turn-Bidding."
    if beside_paper:
        yield "In brackets: the figures of Selfridge and Heeman (2010)."
    yield from table("Table 3: mean cost of a dialogue", summary["cost"], paper.COST, 2)
    yield f"Deviation between policies: at most {_largest(summary['cost_deviation']):.2f}."
    yield f"Failed dialogues: at most {_largest(summary['failures']):.2%} in a cell."
    if summary["bid_shares"]:
        users = list(summary["cost"]["IDTB"])[-1]
        yield f"\nTable 4: percentage of the system's bids, with {users} users"
        yield _row("", reversed(BIDS))
        for position, shares in summary["bid_shares"].items():
            known = beside_paper and users == "combined"
            theirs = paper.BID_SHARES[position] if known else [None] * len(shares)
            yield _row(position, (_beside(*pair, 1) for pair in zip(shares, theirs, strict=True)))
    title = "Table 5: unavailable-filler informs and queries (UFI-Q) per dialogue"
    yield from table(title, summary["ufiq"], paper.UFIQ, 2)
    title = "§6.1: unnecessary informs per dialogue"
    yield from table(title, summary["unnecessary_informs"], paper.UNNECESSARY, 3)
    for regime, lines in summary["samples"].items():
        yield f"\nA sample {regime} dialogue"
        yield from (f"  {line}" for line in lines)
    yield "\nAssumptions, where the paper is silent (--sensitivity varies them)"
    for name, choice in CHOICES.items():
        line = f"{name} = {summary['assumptions'][name]}. {choice.grounds}"
        yield textwrap.fill(line, 98, initial_indent="  ", subsequent_indent="      ")
    if "sensitivity" in summary:
        yield from _sensitivity(summary["sensitivity"], list(next(iter(summary["cost"].values()))))


def _sensitivity(variations: Sequence[Mapping[str, Any]], users: list[str]) -> Iterator[str]:
    yield "\nMean cost with one assumption changed, one policy a cell"
    yield " " * 28 + _row("", users)
    for variation in variations:
        name = f"{variation['assumption']} = {variation['value']}"
        for regime, costs in variation["cost"].items():
            yield f"{name:<28}" + _row(regime, (f"{cost:.2f}" for cost in costs.values()))


def _row(label: str, cells: Iterable[str]) -> str:
    return f"{label:<8}" + "".join(f"{cell:>{COLUMN}}" for cell in cells)


def _beside(ours: float, theirs: float | None, digits: int) -> str:
    return f"{ours:.{digits}f}" + ("" if theirs is None else f" ({theirs:.{digits}f})")


def _largest(cells: Grid) -> float:
    return max(max(row.values()) for row in cells.values())


def plot_curves(plan: Plan, results: Results, path: Path) -> None:
    """Learning curves: a panel for each kind of user, and a line for each regime."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1 + 3 * len(plan.users), 3.2), layout="constrained")
    panels = figure.subplots(1, len(plan.users), sharey=True, squeeze=False)[0]
    for (regime, users), trials in results.items():
        panel = panels[plan.users.index(users)]
        costs = np.mean([list(trial.curve.values()) for trial in trials], axis=0)
        panel.semilogx(list(trials[0].curve), costs, label=regime)
        panel.set(title=users, xlabel="training dialogues", ylim=(plan.slots, 4 * plan.slots))
    panels[0].set_ylabel("mean cost, without exploration")
    panels[-1].legend()
    figure.savefig(path)
