import os
import re
import shutil
import subprocess

import pytest

from support.pi import CONFIG, add_card, add_mixer, fresh_pi, put
from turnkeeper.board.install import firmware
from turnkeeper.board.install.firmware import ALSA_CONFIG, BOOT_CONFIG, MIXER_RULE, Applied
from turnkeeper.errors import TurnkeeperError


@pytest.fixture
def pi(tmp_path):
    return fresh_pi(tmp_path)


def files(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_i2s_adds_its_overlay_outside_any_filter_shows_it_and_keeps_a_backup(pi, capsys):
    assert firmware.apply("i2s", pi) == Applied("turnkeeper", reboot=True)
    old, _, added = (pi / BOOT_CONFIG).read_text().partition("[all]\n")
    assert old.startswith(CONFIG)
    assert firmware.overlays(added) == ["googlevoicehat-soundcard"]
    assert (pi / f"{BOOT_CONFIG}.backup-1").read_text() == CONFIG
    assert "+dtoverlay=googlevoicehat-soundcard" in capsys.readouterr().out


@pytest.mark.parametrize("name", firmware.names())
def test_a_dry_run_and_a_repeat_change_nothing(name, pi, capsys):
    add_card(pi, "Device", usb=True)
    before = files(pi)
    firmware.apply(name, pi, dry_run=True)
    assert files(pi) == before
    assert "+pcm.turnkeeper" in capsys.readouterr().out
    firmware.apply(name, pi)
    once = files(pi)
    assert not firmware.apply(name, pi).reboot
    assert files(pi) == once != before


def test_another_microphone_replaces_the_first_and_spares_later_edits(pi, capsys):
    firmware.apply("i2s", pi)
    put(pi, BOOT_CONFIG, (pi / BOOT_CONFIG).read_text() + "dtoverlay=mine\n")
    firmware.apply("respeaker-2mic-v2", pi)
    loaded = firmware.overlays((pi / BOOT_CONFIG).read_text())
    assert loaded == ["nospi10", "respeaker-2mic-v2_0", "mine"]
    assert (pi / f"{BOOT_CONFIG}.backup-1").read_text() == CONFIG
    assert "make -C seeed-linux-dtoverlays" in capsys.readouterr().out


def test_a_respeaker_v1_gets_its_switches_at_the_first_boot_or_else_at_once(pi, monkeypatch):
    on = add_mixer(pi, monkeypatch)
    firmware.apply("respeaker-2mic-v1", pi)
    assert not on.read_text()
    for command in re.findall(
        r'"seeed2micvoicec", RUN\+="/usr/bin/(.*)"', (pi / MIXER_RULE).read_text()
    ):
        subprocess.run(command, shell=True, check=True)
    at_boot = on.read_text()
    for side in ("Left", "Right"):
        assert f"name={side} Input Mixer Boost Switch" in at_boot
        assert f"name={side} Output Mixer PCM Playback Switch" in at_boot

    on.write_text("")
    add_card(pi, "seeed2micvoicec")
    firmware.apply("respeaker-2mic-v1", pi, dry_run=True)
    assert not on.read_text()
    firmware.apply("respeaker-2mic-v1", pi)
    assert (pi / "stored").read_text() == at_boot
    firmware.apply("respeaker-2mic-v2", pi)  # the same card's name, and another codec
    assert not (pi / MIXER_RULE).read_text()


def test_a_file_saved_on_windows_keeps_its_bytes(pi):
    saved = b"\xef\xbb\xbf# caf\xe9\r\ndtparam=audio=on"
    put(pi, BOOT_CONFIG, saved)
    firmware.apply("i2s", pi)
    assert (pi / BOOT_CONFIG).read_bytes().startswith(saved + b"\n# turnkeeper: begin")


def test_a_lost_end_marker_never_takes_the_users_lines_with_it(pi):
    put(pi, BOOT_CONFIG, "# turnkeeper: begin\ndtoverlay=mine\n")
    for name in ("i2s", "respeaker-2mic-v1"):
        firmware.apply(name, pi)
    assert firmware.overlays((pi / BOOT_CONFIG).read_text()) == ["mine", "respeaker-2mic-v1_0"]


def test_usb_is_addressed_by_the_cards_name_or_else_found_later(pi):
    assert firmware.apply("usb", pi) == Applied("USB", reboot=False)
    add_card(pi, "Snowball", usb=True)
    assert firmware.apply("usb", pi) == Applied("turnkeeper", reboot=False)
    assert 'card "Snowball"' in (pi / ALSA_CONFIG).read_text()


def test_a_wrong_name_or_a_machine_that_is_no_pi_is_refused(tmp_path):
    with pytest.raises(TurnkeeperError, match="choose i2s, respeaker"):
        firmware.apply("../systemd", tmp_path)
    with pytest.raises(TurnkeeperError, match="needs Raspberry Pi OS"):
        firmware.apply("i2s", tmp_path)
    assert not files(tmp_path)


@pytest.mark.skipif(not shutil.which("arecord"), reason="needs alsa-utils")
@pytest.mark.parametrize("name", firmware.names())
def test_alsa_reads_the_file_and_goes_looking_for_the_card(name, pi):
    add_card(pi, "NoSuchCard", usb=True)
    firmware.apply(name, pi)
    env = os.environ | {"ALSA_CONFIG_PATH": str(pi / ALSA_CONFIG)}
    listed = subprocess.run(["arecord", "-L"], env=env, capture_output=True, text=True)
    assert not listed.stderr
    opened = subprocess.run(["arecord", "-Dturnkeeper", "-s1"], env=env, capture_output=True)
    assert b"Cannot get card index" in opened.stderr
