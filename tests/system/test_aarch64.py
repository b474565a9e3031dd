"""The real aarch64 wheels under qemu, on Raspberry Pi OS Bookworm's Python and on Trixie's."""

import json
import subprocess

import pytest

from support import arm
from support.service import TURNKEEPER
from support.sounds import SAMPLE, scene, write_wav

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def events(command):
    lines = subprocess.check_output(command, text=True).splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(scope="module", params=["3.11", "3.13"])
def on_a_pi_4(request, tmp_path_factory):
    """The command line that runs turnkeeper there."""
    arm.install(request.param, site := tmp_path_factory.mktemp("arm"))
    return [*arm.python(request.param, site), "-m", "turnkeeper"]


@pytest.mark.parametrize("options", ["--model=default", "--model=lean", "--domain=coffee"])
def test_arm_gives_the_events_of_this_machine(on_a_pi_4, options, tmp_path):
    order = write_wav(tmp_path / "order.wav", scene(0.5, "coffee", 3))
    arguments = ["run", "--json", options, order if "coffee" in options else SAMPLE]
    here, there = events([*TURNKEEPER, *arguments]), events([*on_a_pi_4, *arguments])
    assert any(event["event"] == "turn_end" for event in here)
    confidences = [[event.pop("confidence", 0) for event in side] for side in (there, here)]
    assert there == here
    assert confidences[0] == pytest.approx(confidences[1], abs=0.02)
