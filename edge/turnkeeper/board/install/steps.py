"""What installing and uninstalling share: steps that are said before they are done, as root."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from turnkeeper import paths
from turnkeeper.errors import TurnkeeperError

ACCOUNT = "turnkeeper"
SERVICE, WYOMING = "turnkeeper.service", "turnkeeper-wyoming.service"
UNITS = Path("/etc/systemd/system")
SYSUSERS, TMPFILES = (
    Path("/etc/sysusers.d/turnkeeper.conf"),
    Path("/etc/tmpfiles.d/turnkeeper.conf"),
)
WYOMING_OPTIONS = paths.SETTINGS.with_name("wyoming.env")
COMMAND = Path("/usr/local/bin/turnkeeper")  # on the PATH of sudo and of ssh


@dataclass(frozen=True)
class Step:
    text: str
    do: Callable[[], object]


def installed_units() -> list[str]:
    return [unit for unit in (SERVICE, WYOMING) if (UNITS / unit).exists()]


def carry_out(steps: Iterable[Step], dry_run: bool) -> None:
    os.umask(0o022)
    for step in steps:
        print(f"would {step.text}" if dry_run else step.text, flush=True)
        if not dry_run:
            step.do()


def command(*words: str | Path) -> Step:
    return Step(f"run {shlex.join(map(str, words))}", lambda: run(*words))


def run(*words: str | Path) -> None:
    result = subprocess.run(words, capture_output=True, errors="replace", stdin=subprocess.DEVNULL)
    if result.returncode:
        said = (result.stderr or result.stdout).strip().splitlines() or ["it gave no reason"]
        raise TurnkeeperError(f"{Path(words[0]).name} failed: {said[-1]}")


def remove(path: Path) -> Step:
    def do() -> None:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    return Step(f"remove {path}", do)


def become_root(arguments: Sequence[str]) -> None:
    """sudo does not look where pipx and uv put their commands, so turnkeeper calls it itself."""
    if not Path("/run/systemd/system").is_dir():
        raise TurnkeeperError("systemd is not running here; 'turnkeeper serve' works without it")
    if os.geteuid():
        if not shutil.which("sudo"):
            raise TurnkeeperError("this needs root, and there is no sudo")
        hand_over("sudo", sys.executable, arguments=arguments)


def hand_over(*python: str, arguments: Sequence[str]) -> NoReturn:
    # -B: files that root left in the user's environment would stop the user from upgrading it.
    sys.stdout.flush()
    os.execvp(python[0], [*python, "-B", "-P", "-m", "turnkeeper", *arguments])
