"""A bundle's decision tree as rules that people can read (Sato, Table 5)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from turnkeeper.models.bundle import Bundle
from turnkeeper.models.model import scorer_files
from turnkeeper.runtime import session
from turnkeeper_export.evaluation.reports.wording import condition
from turnkeeper_export.training.pause.fit import balance
from turnkeeper_export.training.pause.refit import stored_rows

Bounds = Mapping[str, tuple[float, float]]  # a feature is above the first and at most the second


@dataclass(frozen=True)
class Rule:
    """Shares are of the pauses that the bundle was fitted to, weighted as in the fit."""

    conditions: list[str]
    behaviour: str
    coverage: float
    error: float


class Tree:
    def __init__(self, bundle: Bundle, level: str) -> None:
        self._bundle, self._level = bundle, level
        self._names = bundle.manifest["levels"][level]["features"]
        self._model = bundle.read(scorer_files(level)[1])
        nodes = onnx.load_from_string(self._model).graph.node
        try:
            (node,) = (node for node in nodes if node.op_type == "TreeEnsembleClassifier")
            table = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            self.paths = list(_paths(table, self._names))
        except (ValueError, LookupError) as error:
            raise bundle.damaged(f"its {level} tree is not one decision tree") from error

    def rules(self) -> list[Rule]:
        """The most used first."""
        rows = stored_rows(self._bundle)
        rows = rows.where(rows.has_level(self._level))
        weights = balance(rows, self._bundle.manifest["shares"])
        features = rows.columns(self._names)
        takes = session(self._model).run(["probabilities"], {"features": features})[0][:, 1] >= 0.5
        columns = dict(zip(self._names, features.T, strict=True))
        rules = [
            Rule(
                _conditions(path),
                "take the turn" if takes[covered][0] else "wait",
                float(weights[covered].sum() / weights.sum()),
                float(np.average((takes != rows.finished)[covered], weights=weights[covered])),
            )
            for path in self.paths
            if (covered := np.ones(len(rows), bool) & _within(path, columns)).any()
        ]
        return sorted(rules, key=lambda rule: -rule.coverage)

    def path_of(self, values: Mapping[str, float]) -> list[str]:
        """The conditions that led one pause to its leaf."""
        return _conditions(next(path for path in self.paths if _within(path, values)))


def as_text(rules: Sequence[Rule]) -> str:
    lines = ["coverage  error  behaviour      when"]
    for rule in rules:
        head = f"{rule.coverage:8.1%}  {rule.error:5.1%}  {rule.behaviour:<13}  "
        lines.append(head + f"\n{'and ':>{len(head)}}".join(rule.conditions or ["always"]))
    return "\n".join(lines)


def _paths(table: Mapping[str, Any], names: Sequence[str]) -> Iterator[Bounds]:
    position = {node: index for index, node in enumerate(table["nodes_nodeids"])}
    waiting: list[tuple[int, Bounds]] = [(0, {})]
    while waiting:
        node, bounds = waiting.pop()
        index = position.pop(node)  # a node is reached once, so a loop is an error
        if table["nodes_modes"][index] == b"LEAF":
            yield bounds
            continue
        name, split = names[table["nodes_featureids"][index]], table["nodes_values"][index]
        low, high = bounds.get(name, (-math.inf, math.inf))
        waiting.append((table["nodes_truenodeids"][index], {**bounds, name: (low, split)}))
        waiting.append((table["nodes_falsenodeids"][index], {**bounds, name: (split, high)}))


def _within(path: Bounds, values: Mapping[str, Any]) -> Any:
    tests = [(values[name] > low) & (values[name] <= high) for name, (low, high) in path.items()]
    return np.all(tests, axis=0)


def _conditions(path: Bounds) -> list[str]:
    return [condition(name, low, high) for name, (low, high) in path.items()]
