"""The recipe's steps, in order. Each may use what those before it have made.

They import what they need themselves, so that only a step that trains a network needs torch.
"""

import importlib
import json
import shutil
from pathlib import Path

from turnkeeper_export.recipe.build import Build, Made

STEPS = {  # the module whose `make` it is
    "letters": "recogniser.letters",
    "language": "recogniser.general",
    "acoustic": "recogniser.acoustic.build",
    "reader": "reader.build",
    "voice": "voice.head",
    "sentence": "sentence.network",
    "encoder": "encoder.train",
    "judge": "judge",
    "pause": "pause.scorers",
    "floor": "floor",
    "credits": "credits",
}
_MANIFEST = "manifest.json"


def run(name: str, build: Build) -> None:
    """The result stays in the work folder, and a step whose result is there is not run again."""
    folder = build.work / name
    if not (folder / _MANIFEST).exists():
        print(name, flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        made = importlib.import_module(f"{__package__}.{STEPS[name]}").make(build)
        write_files(folder, made.files | {_MANIFEST: json.dumps(made.manifest).encode()})
    paths = (path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    manifest = json.loads(files.pop(_MANIFEST))
    build.made.add(Made(files, manifest))


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
