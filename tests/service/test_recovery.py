"""An operator's mistakes leave the board hearing, and say what they were."""

import json
import subprocess
import sys

import pytest

from support.service import TURNKEEPER, kinds, serving, wait_until
from support.soundcard import needs_soundcard, soundcard
from support.sounds import scene
from turnkeeper.words.language import DOMAINS_FOLDER

GOOD = 'model = "lean"\nwords = false\neagerness = 0.75\n'


@pytest.fixture
def settings(tmp_path):
    (path := tmp_path / "s.toml").write_text(GOOD)
    return path


@pytest.fixture
def no_cards(tmp_path):
    (path := tmp_path / "alsa.conf").write_text("pcm.default { type hw; card absent }")
    return {"ALSA_CONFIG_PATH": str(path)}


def turnkeeper(*arguments, env=None):
    return subprocess.run([*TURNKEEPER, *arguments], capture_output=True, text=True, env=env)


def restart(service):
    service.close()
    service.start()
    return service.status()


def listening_to(service):
    microphone = service.status()["microphone"]
    return microphone["state"] == "listening" and microphone["name"]


def test_after_a_typo_it_restarts_with_the_last_good_settings_and_says_so_everywhere(
    settings, no_cards
):
    with serving("--settings", settings, env=no_cards) as service:
        settings.write_text(GOOD.replace("0.75", "0.25"))
        assert service.connect().ask("reload")["settings_problem"] is None
        settings.write_text(GOOD + "max_lenght = 9")
        service.connect().ask("reload")
        assert "max_lenght" in service.status()["settings_problem"]
        for _ in range(2):
            assert restart(service)["settings"]["eagerness"] == 0.25
        peer = service.connect()
        service.write(scene(0.5, "yes", 3))
        assert kinds(peer.until("turn_end")) == ["speech_start", "respond", "turn_end"]

        assert "starting with the last good settings" in service.journal
        assert (
            "did you mean 'max_length'" in turnkeeper("status", "--socket", service.socket).stdout
        )
        doctor = ["doctor", "--json", "--socket", service.socket]
        checks = json.loads(turnkeeper(*doctor, env=no_cards).stdout)["checks"]
        (found,) = (check for check in checks if check["check"] == "settings")
        assert found["status"] == "failed" and "last good settings" in found["message"]

        settings.write_text(GOOD)
        status = service.connect().ask("reload")
    assert (status["settings_problem"], status["settings"]["eagerness"]) == (None, 0.75)


def test_every_kind_of_mistake_falls_back(settings):
    with serving("--settings", settings) as service:
        for mistake in ("mode = on", 'model = "laen"', 'expect = "colour"\nmodel = "lean"', None):
            settings.write_text(mistake) if mistake else settings.unlink()
            status = restart(service)
            assert status["settings_problem"] and status["settings"]["eagerness"] == 0.75


def test_a_typo_in_the_domain_file_falls_back_to_the_domain_that_worked(settings):
    menu = settings.with_name("menu.yml")
    menu.write_bytes((DOMAINS_FOLDER / "coffee.yaml").read_bytes())
    settings.write_text('model = "lean"\ndomain = "menu.yml"')
    with serving("--settings", settings) as service:
        menu.write_text("intents: [")
        for _ in range(2):
            status = restart(service)
            assert status["bundle"]["domain"] == "menu" and "menu.yml" in status["settings_problem"]


def test_settings_that_kill_the_service_as_they_load_get_two_tries(settings):
    program = with_fault(
        "import os, turnkeeper.service.loading as loading\n"
        "loading.Model = lambda name, real=loading.Model, **more: (\n"
        "    os.kill(os.getpid(), 9) if name == 'default' else real(name, **more))"
    )
    with serving("--settings", settings, program=program) as service:
        settings.write_text('model = "default"')
        for _ in range(2):
            with pytest.raises(AssertionError):
                restart(service)
        assert "died while it loaded" in restart(service)["settings_problem"]


def test_settings_that_never_worked_are_refused_whatever_another_file_once_held(settings):
    (other := settings.with_name("other.toml")).write_text("eagernes = 1")
    with serving("--settings", settings) as service:
        service.close()
        result = turnkeeper(
            "serve", "--settings", other, "--state", service.state, "--socket", service.socket
        )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)


@needs_soundcard
def test_a_wrong_device_name_fails_the_check_and_the_reload_and_costs_no_audio(settings):
    with soundcard() as card:
        settings.write_text(GOOD + 'microphone = "virtual"')
        with serving("--settings", settings, microphone=True, env=card.env) as service:
            check = ["serve", "--check", "--settings", settings, "--socket", service.socket]
            wait_until(lambda: listening_to(service))
            assert turnkeeper(*check, env=card.env).returncode == 0
            for line in ('microphone = "virtual"\nspeaker = "virtaul"', 'microphone = "virtaul"'):
                settings.write_text(GOOD + line)
                for command in (check, ["serve", "--reload", "--socket", service.socket]):
                    result = turnkeeper(*command, env=card.env)
                    assert result.returncode == 1 and "'virtaul' in its name" in result.stderr
            status = service.status()
            assert (status["settings"]["microphone"], status["lost_seconds"]) == ("virtual", 0)
            assert service.journal.count("listening to") == 1

            assert "virtaul" in restart(service)["settings_problem"]
            assert wait_until(lambda: listening_to(service)) == "Virtual Microphone"
            peer = service.connect()
            card.say(scene(0.3, "yes", 0.3)).wait()
            assert peer.until("turn_end")[-1]["complete"]

            settings.write_text(GOOD + 'microphone = "default"')
            assert peer.ask("reload")["microphone"]["name"] == "default"


def test_with_no_sound_devices_a_name_cannot_be_judged(settings, no_cards, tmp_path):
    settings.write_text(GOOD + 'microphone = "usb"')
    check = ["serve", "--check", "--settings", settings, "--socket", tmp_path / "none"]
    result = turnkeeper(*check, env=no_cards)
    assert result.returncode == 0 and "no microphone is here to check 'usb'" in result.stdout


def with_fault(lines):
    """The command, after these lines have broken a part of it."""
    imports = "import time, turnkeeper.service.server as server"
    return [sys.executable, "-c", f"{imports}\n{lines}\nimport turnkeeper.__main__"]


@needs_soundcard
def test_a_microphone_that_is_listed_and_does_not_open_gives_way_to_the_old_one(settings):
    program = with_fault(
        "import pyaudio\n"
        "def busy(host, real=pyaudio.PyAudio.open, **options):\n"
        "    device = host.get_device_info_by_index(options['input_device_index'])\n"
        "    if device['name'] != 'default':\n"
        "        raise OSError(-9985, 'Device unavailable')\n"
        "    return real(host, **options)\n"
        "pyaudio.PyAudio.open = busy"
    )
    with (
        soundcard() as card,
        serving("--settings", settings, microphone=True, env=card.env, program=program) as service,
    ):
        wait_until(lambda: listening_to(service))
        settings.write_text(GOOD + 'microphone = "virtual"')
        peer = service.connect()
        assert "Device unavailable" in peer.ask("reload")["message"]
        assert listening_to(service) == "default"
        card.say(scene(0.3, "yes", 0.3)).wait()
        assert peer.until("turn_end")[-1]["complete"]


@needs_soundcard
@pytest.mark.parametrize("device", ["microphone", "speaker"])
def test_a_sound_library_that_hangs_is_named_in_the_journal(device, settings):
    program = with_fault(
        "import pyaudio; server._HUNG_SECONDS = 1; pyaudio.PyAudio = lambda: time.sleep(600)"
    )
    with serving(
        "--settings", settings, microphone=device == "microphone", program=program
    ) as service:
        if device == "speaker":
            service.connect().send("play", pcm="AAAA")
        assert service.wait() == 1
        assert "the sound library has hung" in service.journal
