"""What can be shown without root. tests/system runs the installer for real."""

import os
import subprocess

import pytest

from support.service import TURNKEEPER
from support.sounds import SAMPLE
from turnkeeper.board import shipped
from turnkeeper.board.install import runtime as install_runtime
from turnkeeper.board.install.setup import with_microphone
from turnkeeper.service.settings import Settings, parse


@pytest.mark.slow
def test_the_services_copy_runs_by_itself_and_leaves_out_the_laptops_packages(tmp_path):
    install_runtime.build(tmp_path / "copy")
    environment = {"PATH": os.defpath, "PYTHONDONTWRITEBYTECODE": "1"}
    command = [tmp_path / "copy/bin/turnkeeper", "run", "--json", SAMPLE]
    assert '"turn_end"' in subprocess.check_output(command, env=environment, text=True)
    copied = {path.name for path in install_runtime.site_packages(tmp_path / "copy").iterdir()}
    assert not copied & {"sklearn", "scipy", "turnkeeper_export"}
    assert not [name for name in copied if "editable" in name]


@pytest.mark.parametrize(
    "before",
    [
        (shipped("systemd") / "settings.toml").read_bytes() + b"eagerness = 1",
        b'#microphone = ""\r\n  microphone="old" # mine\r\neagerness = 1\r\n',
        b"\xef\xbb\xbfeagerness = 1",
    ],
    ids=["template", "already set", "absent"],
)
def test_choosing_a_microphone_changes_that_setting_alone_and_can_be_repeated(before):
    after = with_microphone(before, "turnkeeper")
    assert parse(after) == Settings(eagerness=1, microphone="turnkeeper")
    assert with_microphone(after, "turnkeeper") == after


def test_a_dry_run_lists_the_steps():
    result = subprocess.run([*TURNKEEPER, "install", "--dry-run"], capture_output=True, text=True)
    assert result.returncode == 0
    assert "would write /etc/systemd/system/turnkeeper.service" in result.stdout
    assert all(line.startswith("would ") for line in result.stdout.splitlines())


def test_a_dry_run_shows_a_microphones_changes_and_an_unknown_one_gets_the_choices():
    command = [*TURNKEEPER, "install", "--dry-run", "--mic"]
    shown = subprocess.check_output([*command, "i2s"], text=True)
    assert "googlevoicehat-soundcard" in shown
    assert "would write /etc/turnkeeper/settings.toml" in shown
    refused = subprocess.run([*command, "tin-can"], capture_output=True, text=True)
    assert (refused.returncode, refused.stderr.count("\n"), refused.stdout) == (1, 1, "")
    assert "usb" in refused.stderr


def test_a_wyoming_address_cannot_smuggle_in_another_option():
    command = [*TURNKEEPER, "install", "--dry-run", "--wyoming-upstream", "tcp://a:1 --allow x"]
    assert subprocess.run(command, capture_output=True).returncode == 2
