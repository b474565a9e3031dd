import json
import os
import subprocess
import sys

import numpy as np
import pytest

from support.pi import add_card, add_mixer, fresh_pi, put
from support.soundcard import needs_soundcard, soundcard
from support.sounds import scene, silence
from turnkeeper.board.doctor import Finding, examine, hearing
from turnkeeper.board.install import firmware

DOCTOR = [sys.executable, "-m", "turnkeeper", "doctor", "--json"]
THROTTLED = "sys/devices/platform/soc/soc:firmware/get_throttled"
SETTINGS = "etc/turnkeeper/settings.toml"


@pytest.fixture
def pi(tmp_path, monkeypatch):
    """A board on which no microphone opens."""
    monkeypatch.setenv("TURNKEEPER_SOCKET", str(tmp_path / "socket"))
    monkeypatch.setattr(hearing, "directly", lambda _: Finding("microphone", "failed", "none"))
    return fresh_pi(tmp_path)


def checks(root, **options):
    return {finding.check: finding for finding in examine(root=root, **options)}


def doctor(env, *options):
    done = subprocess.run([*DOCTOR, *options], env=env, capture_output=True, text=True)
    assert not done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == (0 if report["ok"] else 1)
    return {each["check"]: Finding(**each) for each in report["checks"]}


def test_a_32_bit_system_gets_one_sentence_and_nothing_else(pi, monkeypatch):
    monkeypatch.setattr(sys, "maxsize", 2**31 - 1)
    (finding,) = examine(root=pi)
    assert finding.status == "failed"
    assert "64-bit Raspberry Pi OS image" in finding.message


@pytest.mark.parametrize(
    ("bits", "status", "said"),
    [
        ("0", "ok", "no under-voltage"),
        ("50005", "failed", "under-voltage now, throttled now"),
        ("50000", "warning", "under-voltage since boot"),
        ("80008", "warning", "temperature limit now"),
    ],
)
def test_under_voltage_and_heat(bits, status, said, pi):
    put(pi, THROTTLED, bits + "\n")
    finding = checks(pi)["power"]
    assert (finding.status, said in finding.message) == (status, True)


def test_a_hat_from_no_overlay_to_a_working_card(pi):
    assert "install --mic" in checks(pi)["overlay"].fix
    firmware.apply("respeaker-2mic-v2", pi)
    assert "make -C" in checks(pi)["overlay"].fix
    put(pi, "boot/firmware/overlays/respeaker-2mic-v2_0.dtbo")
    assert checks(pi)["overlay"].fix.startswith("reboot")
    add_card(pi, "seeed2micvoicec")
    assert checks(pi)["overlay"].status == "ok"


def test_a_respeaker_v1_with_its_switches_off_gets_commands_that_mend_it(pi, monkeypatch):
    add_mixer(pi, monkeypatch)
    firmware.apply("respeaker-2mic-v1", pi)
    add_card(pi, "seeed2micvoicec")
    finding = checks(pi)["mixer"]
    assert finding.status == "failed" and "Left Input Mixer Boost Switch" in finding.message
    subprocess.run(finding.fix, shell=True, check=True)
    assert checks(pi)["mixer"].status == "ok" and (pi / "stored").exists()


@pytest.mark.parametrize(
    ("controllers", "version_1", "status"),
    [
        ("cpuset cpu io pids", "", "warning"),
        ("cpuset cpu io memory pids", "", "ok"),
        (None, "cpu\t1\t1\t1\nmemory\t0\t9\t0\npids\t2\t1\t1", "warning"),
        (None, "memory\t4\t9\t1", "ok"),
    ],
)
def test_a_kernel_that_ignores_the_memory_limit_is_found(controllers, version_1, status, pi):
    path = put(pi, "sys/fs/cgroup/cgroup.controllers", controllers or "")
    put(pi, "proc/cgroups", version_1)
    if not controllers:
        path.unlink()
    finding = checks(pi)["memory limit"]
    assert finding.status == status
    assert status == "ok" or "cgroup_enable=memory" in finding.fix


@pytest.mark.parametrize(
    ("holder", "check", "status"),
    [
        ("/usr/bin/pipewire", "sound server", "failed"),
        ("arecord -D hw:1", "busy", "failed"),
        ("/opt/turnkeeper/bin/python -m turnkeeper serve", "card", "ok"),
    ],
)
def test_whoever_holds_the_card_is_named(holder, check, status, pi):
    add_card(pi, "Device", holder=holder)
    assert checks(pi)[check].status == status


def test_a_user_outside_the_audio_group_is_told_to_join_it(pi, monkeypatch):
    add_card(pi, "Device")
    monkeypatch.setattr(os, "access", lambda *_: False)  # the tests may run as root
    assert "usermod -aG audio" in checks(pi)["permission"].fix


def test_a_card_that_only_the_login_may_open_leaves_the_service_deaf(pi):
    add_card(pi, "Device").chmod(0o600)
    assert "permission" not in checks(pi)
    put(pi, SETTINGS)
    assert "the service may not open" in checks(pi)["permission"].message


@pytest.mark.parametrize(("name", "cause"), [("pulse", "sound server"), ("desk", ".asoundrc")])
def test_a_device_that_exists_only_in_the_shell_is_found(name, cause, pi, monkeypatch):
    monkeypatch.setenv("HOME", "/home/pi")
    monkeypatch.delenv("SUDO_USER", raising=False)
    put(pi, "home/pi/.asoundrc", 'pcm.desk "plughw:1"')
    put(pi, SETTINGS, f'microphone = "{name}"')
    found = checks(pi)
    assert found["service"].status == "failed"
    assert cause in found["service's device"].message


def test_a_shipped_bundle_is_checked_by_name(pi):
    assert checks(pi, model="lean")["bundle"].message.startswith("lean (")


def test_bad_settings_and_a_bad_bundle(pi):
    put(pi, SETTINGS, "eagernes = 1")
    found = checks(pi, model=str(put(pi, "broken.bundle", "PK")))
    assert "did you mean 'eagerness'" in found["settings"].message
    assert found["bundle"].status == "failed"
    assert "broken.bundle" in found["bundle"].message


@pytest.mark.parametrize(
    ("samples", "said"),
    [
        (silence(3), "hears the room"),
        (scene("long"), "hears the room"),
        (np.full(48_000, 0.1, np.float32), "is silent"),
        ((20 * scene("long")).clip(-1, 1), "is clipping"),
        (silence(1), "stopped"),
    ],
    ids=range(5),
)
def test_the_level_is_judged(samples, said):
    assert said in hearing.judge("mic", np.array_split(samples, 50)).message


def test_json_on_a_machine_with_no_sound_card(tmp_path):
    alsa = put(tmp_path, "alsa.conf", "pcm.default { type hw; card absent }")
    nothing = {"ALSA_CONFIG_PATH": str(alsa), "TURNKEEPER_SOCKET": str(tmp_path / "socket")}
    found = doctor(os.environ | nothing, "--mic", "no such microphone")
    assert found["bundle"].status == "ok"
    assert found["microphone"].status == "failed"
    assert found["microphone"].fix


@needs_soundcard
def test_a_slip_in_the_alsa_settings_is_named(tmp_path):
    put(tmp_path, ".asoundrc", "pcm.desk {")
    own = {"HOME": str(tmp_path), "TURNKEEPER_SOCKET": str(tmp_path / "socket")}
    assert ".asoundrc" in doctor(os.environ | own)["microphone"].fix


@needs_soundcard
def test_a_real_device_is_heard_directly_and_through_a_running_service(tmp_path):
    socket = tmp_path / "socket"
    serve = [sys.executable, "-m", "turnkeeper", "serve", "--socket", socket, "--state", tmp_path]
    with soundcard() as card:
        env = card.env | {"TURNKEEPER_SOCKET": str(socket)}
        assert "is silent" in doctor(env)["level"].message
        with subprocess.Popen(serve, env=env, stderr=subprocess.PIPE, text=True) as service:
            try:
                assert any("listening to" in line for line in service.stderr)
                card.say(silence(60))
                found = doctor(env)
            finally:
                service.terminate()
    assert found["service"].message == "running"
    assert found["level"].status == "ok"
