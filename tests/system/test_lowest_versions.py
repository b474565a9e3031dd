"""The oldest release of each dependency that `pyproject.toml` allows really works."""

import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement

from support.container import CHECKOUT

PYTHON = shutil.which("python3.11", path="/usr/bin") or shutil.which("python3.11")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not PYTHON, reason="those releases are for Python 3.11"),
]

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
EXTRAS = ("export", "wyoming")  # Pipecat pins its own, and the others have no older release
TESTS = [
    "tests/audio/test_files.py",
    "tests/audio/test_whole_files.py",
    "tests/cli/test_run.py::test_the_sample_shows_a_timer_cutting_in_where_we_wait",
    "tests/integrations/test_wyoming_turns.py",
    "tests/loop/test_walk_through.py",
    "tests/words/test_domain_files.py",
    "tests/words/test_hearing.py",
    "tests/words/test_parser.py",
]


def at_its_floor(line):
    need = Requirement(line)
    (floor,) = (bound.version for bound in need.specifier if bound.operator == ">=")
    return f"{need.name}=={floor}"


def test_the_lowest_versions_install_together_and_pass_the_tests_that_use_them(tmp_path):
    lines = [line for extra in EXTRAS for line in PROJECT["optional-dependencies"][extra]]
    floors = map(at_its_floor, [*PROJECT["dependencies"], *lines])
    subprocess.check_call([PYTHON, "-m", "venv", tmp_path / "env"])
    python, tools = (
        tmp_path / "env/bin/python",
        ["pytest", "pytest-timeout", "hypothesis", "anyio", "psutil", "soxr"],
    )
    project = f"{CHECKOUT}[{','.join(EXTRAS)}]"
    install = ["install", "--quiet", "--no-compile", "--only-binary=:all:"]
    subprocess.check_call([python, "-m", "pip", *install, project, *floors, *tools])
    subprocess.check_call([python, "-m", "pytest", "-qp", "no:cacheprovider", *TESTS], cwd=CHECKOUT)
