"""Zhao's Tables 6-8, as text."""

from collections.abc import Mapping
from typing import Any

from turnkeeper_export.evaluation.summary import table
from turnkeeper_export.training.floor.validation import FOLDS, WAIT


def tables(figures: Mapping[str, Any]) -> str:
    policies = figures["policies"]
    conditions = list(policies[WAIT]["gain_by_condition"])
    six = [["policy", "precision", "recall"]] + [
        [name, *(f"{row[key]:.1%} ± {row[f'{key}_error']:.1%}" for key in ("precision", "recall"))]
        for name, row in figures["classification"].items()
    ]
    seven = [["policy", "reward", "gain", *conditions, "shorter by"]] + [
        [
            name,
            f"{row['reward']:.3f}",
            f"{row['gain']:+.3f} ± {row['gain_error']:.3f}",
            *(f"{gain:+.3f}" for gain in row["gain_by_condition"].values()),
            f"{row['duration_decrease']:.1%}",
        ]
        for name, row in policies.items()
    ]
    eight = [["policy", "no parse", "correct slots", "incorrect slots"]] + [
        [
            name,
            f"{row['no_parse']:.1%}",
            f"{row['correct_slots']:.3f}",
            f"{row['incorrect_slots']:.3f}",
        ]
        for name, row in policies.items()
    ]
    return (
        f"Taking the floor: {figures['turns']} turns ({', '.join(conditions)}), {FOLDS}-fold, "
        f"E[S] = {figures['turns_per_slot']:.2f}; ± is a standard error\n\n"
        f"Agreement with the oracle at each partial (Zhao's Table 6)\n{table(six)}\n\n"
        f"Mean reward, its gain over waiting, and the turn's length (Table 7)\n{table(seven)}\n\n"
        f"Slots in a turn (Table 8)\n{table(eight)}"
    )
