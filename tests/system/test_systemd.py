"""A board's life under a real systemd, in order: from a pipx install to the uninstall."""

import json
import re
import subprocess

import pytest

from support.container import CHECKOUT, booted
from support.service import kinds, wait_until
from support.soundcard import soundcard
from support.sounds import scene
from turnkeeper.models.bundle import Bundle, write_bundle

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

OWN = "~/.local/bin/turnkeeper"
SETTINGS = "/etc/turnkeeper/settings.toml"
ONE_TURN = """
import socket
client = socket.socket(socket.AF_UNIX)
client.connect("/run/turnkeeper/socket")
for line in client.makefile():
    print(line, end="", flush=True)
    if "turn_end" in line:
        break
"""


@pytest.fixture(scope="module")
def card():
    with soundcard() as card:
        card.folder.chmod(0o755)
        yield card


@pytest.fixture(scope="module")
def board(card):
    """A user with a private home and a strict umask has installed turnkeeper with pipx."""
    with booted(f"--bind-ro={CHECKOUT}:/src", f"--bind={card.folder}:/srv/card") as board:
        edits = f"s|{card.folder}|/srv/card|; s|^pcm.default|pcm.!default|"
        board.run(f"sed '{edits}' /srv/card/asound.conf > /etc/asound.conf")
        board.add_user("pi")
        board.run("useradd -m guest")
        board.run("umask 077; pipx install '/src[echo,wyoming]'", "pi")
        yield board
        print(board.output("journalctl --unit=turnkeeper*"))  # shown with a failure


def install(board, card, command):
    """With a room's faint sound in the microphone: digital silence would fail the check."""
    with card.say(scene(600)) as room:
        try:
            return board.output(command, "pi")
        finally:
            room.kill()


def status(board):
    return json.loads(board.run("turnkeeper status --json", "pi", check=False).stdout)


def hears_a_turn(board, card):
    wait_until(lambda: status(board).get("microphone", {}).get("state") == "listening")
    command = board.command(f"timeout 30 python3 -c '{ONE_TURN}'", "pi")
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        assert json.loads(client.stdout.readline())["event"] == "hello"
        card.say(scene(0.3, "yes", 0.3)).wait()
        lines = [json.loads(line) for line in client.stdout]
    return kinds(lines) == ["speech_start", "respond", "turn_end"] and lines[-1]["complete"]


def test_a_dry_run_needs_no_root_and_changes_nothing(board):
    assert "would write /etc/systemd/system" in board.output(f"{OWN} install --dry-run", "pi")
    assert board.output("find /etc /opt /var/lib /usr/local -name 'turnkeeper*'") == ""


def test_a_microphone_that_only_the_user_has_is_named_as_the_cause(board):
    """It works in their shell, and the service, which is another user, hears nothing."""
    board.run("mv /etc/asound.conf /home/pi/.asoundrc")
    result = board.run(f"{OWN} install", "pi", check=False)
    board.run("mv /home/pi/.asoundrc /etc/asound.conf")
    print(result.stdout, result.stderr)
    assert result.returncode == 1
    assert "/home/pi/.asoundrc sets up the microphone for you alone" in result.stdout
    assert "need PyAudio" not in result.stdout


def test_install_can_be_run_again_and_the_service_hears(board, card):
    said = install(board, card, f"{OWN} install")
    print(said)
    assert "the service is running" in said
    assert hears_a_turn(board, card)
    assert status(board)["recognisers"]["running"] == 1
    assert board.output("find /home/pi -user root") == ""


def test_the_unit_is_sound_and_hardened(board):
    board.run("systemd-analyze verify --recursive-errors=no turnkeeper.service")
    report = board.output("systemd-analyze security --threshold=20 turnkeeper.service")
    print(report.splitlines()[-1])
    devices = board.output(f"cat /proc/{status(board)['pid']}/net/dev")
    assert re.findall(r"(\w+):", devices) == ["lo"]


def test_only_the_group_reaches_the_socket_and_the_bundles(board):
    assert "only to its group" in board.run("turnkeeper status", "guest", check=False).stderr
    assert board.run("ls /var/lib/turnkeeper", "guest", check=False).returncode
    board.run("cd /var/lib/turnkeeper/bundles && touch probe && rm probe", "pi")


@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_a_killed_or_hung_service_comes_back(board, card, signal):
    old = status(board)["pid"]
    board.run(f"kill -{signal} {old}")
    main = "systemctl show --property=MainPID --value turnkeeper"
    wait_until(lambda: board.output(main) not in ("0", str(old)))
    assert hears_a_turn(board, card)
    assert board.output("pgrep --count --uid turnkeeper") == "2"


def test_reload_applies_good_settings_and_refuses_bad_ones_without_a_restart(board):
    pid = status(board)["pid"]
    board.run(f"echo 'eagerness = 0.75' >> {SETTINGS} && systemctl reload turnkeeper")
    board.run(f"echo 'eagernes = 0.1' >> {SETTINGS}")
    assert board.run("systemctl reload turnkeeper", check=False).returncode
    assert "did you mean 'eagerness'" in board.output("journalctl -u turnkeeper")
    assert "did you mean" in board.run(f"{OWN} install", "pi", check=False).stderr
    board.run(f"sed -i '$d' {SETTINGS}")
    after = status(board)
    assert (after["pid"], after["settings"]["eagerness"], after["lost_seconds"]) == (pid, 0.75, 0)


def test_a_restart_after_a_typo_runs_with_the_last_good_settings(board, card):
    board.run(f"echo 'eagernes = 0.1' >> {SETTINGS} && systemctl restart turnkeeper")
    assert hears_a_turn(board, card)
    assert status(board)["settings"]["eagerness"] == 0.75
    assert "last good settings" in board.run("turnkeeper doctor", "pi", check=False).stdout
    board.run(f"sed -i '$s/.*/microphone = \"virtaul\"/' {SETTINGS}")
    assert board.run("systemctl reload turnkeeper", check=False).returncode
    board.run(f"sed -i '$s/virtaul/virtual/' {SETTINGS} && systemctl reload turnkeeper")
    assert status(board)["microphone"]["name"] == "Virtual Microphone"
    board.run(f"sed -i '$d' {SETTINGS} && systemctl reload turnkeeper")
    assert status(board)["settings_problem"] is None


def test_it_starts_without_a_microphone_and_listens_when_one_comes(board, card):
    card.unplug()
    board.run("systemctl restart turnkeeper")
    wait_until(lambda: status(board)["microphone"]["state"] == "lost")
    card.plug_in()
    assert hears_a_turn(board, card)


def test_echo_cancellation_and_playback_work_inside_the_sandbox(board):
    board.run(f"echo 'echo = \"software\"' >> {SETTINGS} && systemctl reload turnkeeper")
    app = "from turnkeeper import Client; c = Client(); c.play(bytes(8000)); "
    board.run(f"/opt/turnkeeper/bin/python -c '{app}assert c.wait_until_played(20)'", "pi")
    assert status(board)["interruption"]


def test_recording_works_inside_the_sandbox(board, card):
    board.run("turnkeeper record on", "pi")
    assert hears_a_turn(board, card)
    wait_until(lambda: status(board)["recording"]["takes"])
    board.run("turnkeeper record off", "pi")
    assert ".flac" in board.output("turnkeeper record fetch | tar -t", "pi")


def test_the_user_switches_bundle_without_root_and_it_outlasts_a_restart(board, card):
    lean = Bundle.open("lean")
    write_bundle(card.folder / "lean.bundle", lean.manifest, lean.contents())
    (card.folder / "lean.bundle").chmod(0o644)
    board.run("umask 077; turnkeeper bundle use /srv/card/lean.bundle", "pi")
    board.run("systemctl restart turnkeeper")
    assert status(board)["bundle"]["digest"] == lean.digest
    board.run("turnkeeper bundle undo", "pi")
    assert status(board)["bundle"]["name"] == "default"


def test_a_domain_compiles_inside_the_sandbox(board):
    board.run(f"echo 'domain = \"home\"' >> {SETTINGS} && systemctl reload turnkeeper")
    after = status(board)
    board.run(f"sed -i '$d' {SETTINGS} && systemctl reload turnkeeper")
    assert (after["bundle"]["domain"], after["recognisers"]["running"]) == ("home", 1)


def test_the_journal_holds_no_words(board):
    assert not re.search(r"\byes\b|turn \d", board.output("journalctl -u turnkeeper"))


def test_sudo_install_upgrades_from_the_users_copy_and_keeps_the_settings(board, card):
    package = "~/.local/pipx/venvs/turnkeeper/lib/python3*/site-packages/turnkeeper"
    board.run(f"sed -i 's/^__version__ = .*/__version__ = \"99\"/' {package}/__init__.py", "pi")
    install(board, card, "sudo turnkeeper install")
    assert (status(board)["version"], status(board)["settings"]["eagerness"]) == ("99", 0.75)


def test_the_wyoming_unit_starts_and_is_hardened_too(board):
    # Its own network, because the container shares this machine's ports.
    drop_in = "/run/systemd/system/turnkeeper-wyoming.service.d"
    board.run(f"mkdir {drop_in} && printf '[Service]\\nPrivateNetwork=yes' > {drop_in}/test.conf")
    board.run("sudo turnkeeper install --wyoming-upstream tcp://127.0.0.1:10300", "pi")
    assert board.output("systemctl is-active turnkeeper-wyoming") == "active"
    unit = "/etc/systemd/system/turnkeeper-wyoming.service"
    board.run(f"rm -r {drop_in} && systemd-analyze security --offline=yes --threshold=20 {unit}")
    print(board.output(f"systemd-analyze security --offline=yes {unit} | tail -1"))


def test_uninstall_keeps_the_data_and_purge_leaves_nothing(board):
    everything = "find /etc /opt /var/lib /usr/local -maxdepth 4 -name 'turnkeeper*' | sort"
    board.run("sudo turnkeeper uninstall", "pi")
    assert board.output(everything).split() == ["/etc/turnkeeper", "/var/lib/turnkeeper"]
    assert board.run("pgrep --uid turnkeeper", check=False).returncode == 1
    board.run(f"{OWN} uninstall --purge", "pi")
    assert board.output(everything) == ""
    assert "turnkeeper" not in board.output("cat /etc/passwd /etc/group")
