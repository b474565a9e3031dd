"""What the benchmarks on recorded corpora share."""

import argparse
from pathlib import Path

from turnkeeper_export.corpus.turns import by_corpus, read_corpora, select
from turnkeeper_export.work import ModelName

JUDGED = ("calls", "learners", "dictation")
OURS = {
    "default": ModelName("default"),
    "default --no-words": ModelName("default", words=False),
    "lean": ModelName("lean"),
}


def parser(description):
    made = argparse.ArgumentParser(description=description)
    made.add_argument("corpora", type=Path, help="the folder with calls/, learners/ and the rest")
    made.add_argument("--jobs", type=int, default=-1, help="processes (default: one a core)")
    return made


def dev_turns(folder, names=JUDGED, most=None):
    """Each corpus's turns of speakers that no model has heard: an even sample of `most`."""
    corpora = by_corpus(select(read_corpora(folder / name for name in names), "dev"))
    return {
        name: turns[:: max(len(turns) // most, 1)][:most] if most else turns
        for name, turns in corpora.items()
    }


def verdict(label, value, most=None, least=None):
    """Print a figure beside its target."""
    met = value <= most if least is None else value >= least
    target = f"at most {most:g}" if least is None else f"at least {least:g}"
    print(f"{'met   ' if met else 'MISSED'}  {label}: {value:.3g} (target: {target})")
