"""Speech from Piper, which is under the GPL and so runs as a separate program."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from turnkeeper.audio.files import read
from turnkeeper.units import Samples


def speak(voice: str, lines: Sequence[str]) -> list[Samples]:
    """Each line, in an English voice such as "en_US/john/medium/en_US-john-medium"."""
    from huggingface_hub import hf_hub_download  # only the `recipe` extra has it

    files = (f"en/{voice}.onnx", f"en/{voice}.onnx.json")
    model, _ = (hf_hub_download("rhasspy/piper-voices", file) for file in files)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "piper", "--model", model, "--output-dir", folder]
        subprocess.run(command, input="\n".join(lines), text=True, check=True, capture_output=True)
        paths = sorted(Path(folder).iterdir(), key=lambda path: int(path.stem))
        return [read(path) for path in paths]
