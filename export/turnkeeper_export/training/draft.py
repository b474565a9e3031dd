"""A bundle in the making. On disk it is a run folder: the bundle's files, unpacked."""

import copy
import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.bundle import FOLDERS, Bundle, write_bundle
from turnkeeper.models.formats import FORMAT
from turnkeeper.models.model import Model, scorer_files
from turnkeeper_export.training.onnx_export import check_parity, to_onnx
from turnkeeper_export.training.pause.fit import Fitted

RUN = "run.json"
_PARITY_ROWS, _CHECK_ROWS = 200, 3


class _Unpacked(Bundle):
    def __init__(self, label: str, manifest: dict[str, Any], files: dict[str, bytes]) -> None:
        self.label, self.manifest, self.files, self._contents = label, manifest, tuple(files), files

    def read(self, name: str) -> bytes:
        return self._contents[name]


@dataclass
class Draft:
    manifest: dict[str, Any]
    files: dict[str, bytes]
    # For each fitted level: real feature rows, and what scikit-learn makes of them.
    parity: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, bundle: Bundle) -> "Draft":
        return cls(copy.deepcopy(bundle.manifest), bundle.contents())

    @classmethod
    def load(cls, folder: Path) -> "Draft":
        if not (folder / RUN).is_file():
            raise TurnkeeperError(f"{folder}: not a run folder; 'turnkeeper train' makes one")
        try:
            run = json.loads((folder / RUN).read_text(encoding="utf-8-sig"))
            if run["manifest"]["format"] > FORMAT:
                raise TurnkeeperError(f"{folder}: a newer turnkeeper made this run; upgrade")
            paths = [path for name in FOLDERS for path in (folder / name).glob("[!.]*")]
            files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
            stored = cls.of(_Unpacked(str(folder), run["manifest"], files).up_to_date())
            return cls(stored.manifest, stored.files, run["parity"])
        except (ValueError, KeyError, TypeError) as error:
            raise TurnkeeperError(f"{folder / RUN}: damaged ({error}); train again") from error

    def save(self, folder: Path) -> None:
        """The run's index goes last, so that an interrupted save cannot be exported."""
        check_out_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / RUN).write_text("")
        for name in FOLDERS:
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).mkdir()
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        (folder / RUN).write_text(json.dumps({"manifest": self.manifest, "parity": self.parity}))

    def put(self, level: str, fitted: Fitted, features: np.ndarray) -> None:
        """Use these models at this level. `features` are real rows to check the export on."""
        width = len(fitted.names)
        svm_file, tree_file = scorer_files(level)
        self.files[svm_file] = to_onnx(fitted.svm, width, final_types=[("decision", None)])
        self.files[tree_file] = to_onnx(fitted.tree, width, options={"zipmap": False})
        sample = features[np.linspace(0, len(features) - 1, _PARITY_ROWS).astype(int)]
        self.parity[level] = {
            "features": sample.tolist(),
            "decision": fitted.svm.decision_function(sample).tolist(),
            "probabilities": fitted.tree.predict_proba(sample).tolist(),
        }
        checks = sample[:: _PARITY_ROWS // _CHECK_ROWS + 1].astype(float).round(3)
        scores = fitted.evidence(checks.astype(np.float32))
        self.manifest["levels"][level] = {
            "features": fitted.names,
            "blend": fitted.blend,
            "checks": [
                {"features": row, "evidence": round(evidence, 4)}
                for row, evidence in zip(checks.tolist(), scores.tolist(), strict=True)
            ],
        }

    def check(self) -> None:
        for level, expected in self.parity.items():
            features = np.array(expected["features"])
            for name, output in zip(
                scorer_files(level), ("decision", "probabilities"), strict=True
            ):
                check_parity(
                    self.files.get(name, b""), output, features, np.array(expected[output])
                )

    def export(self, path: Path) -> Bundle:
        """Write the bundle, but only if it agrees with scikit-learn and loads as on a board."""
        self.check()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bundle(path, self.manifest, self.files, accept=Model)
        return Bundle.open(path)


def check_out_folder(folder: Path) -> None:
    if folder.exists() and not (folder / RUN).exists() and any(folder.iterdir()):
        raise TurnkeeperError(
            f"{folder}: it holds other files; give a new folder or an earlier run"
        )
