import re
import signal
import subprocess
from contextlib import suppress
from dataclasses import fields

import psutil
import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as examples
from hypothesis import strategies as st

from support.service import TURNKEEPER, kinds, serving, wait_until
from support.sounds import scene, sound
from turnkeeper import TurnkeeperError
from turnkeeper.board import shipped
from turnkeeper.service.settings import Settings, load, parse
from turnkeeper.service.store import History, Store

TEMPLATE = (shipped("systemd") / "settings.toml").read_text()
TOKENS = [
    *'019.-:e"[]{}=, \\\né',
    "true",
    "nan",
    "inf",
    "9" * 400,
    "1979-05-27",
    "\\u0000",
    '"off"',
]


def test_the_commented_file_shows_every_setting_with_its_default():
    uncommented = re.sub(r"(?m)^#(?=\w)", "", TEMPLATE)
    assert set(re.findall(r"(?m)^(\w+) =", uncommented)) == {f.name for f in fields(Settings)}
    assert parse(uncommented.encode()) == parse(TEMPLATE.encode()) == Settings()


def test_a_file_saved_on_windows_means_the_same():
    clean = 'eagerness = 1\nmicrophone = "Micrófono"\n'
    windows = ("\n" + clean.replace("\n", "\r\n\r\n")).encode("utf-8-sig")
    assert parse(windows) == parse(clean.encode()) == Settings(eagerness=1, microphone="Micrófono")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"eagernes = 0.5", "did you mean 'eagerness'"),
        (b'Mic = "usb"', "did you mean 'microphone'"),
        (b"max-length = 5", "did you mean 'max_length'"),
        (b"[service]\neagerness = 1", r"no sections, so remove \[service\]"),
        (b'eagerness = "high"', "eagerness must be a number"),
        (b"eagerness = nan", "from 0 to 1"),
        (b'words = "no"', "true or false"),
        (b"model = lean", r"line 1.*quotes"),
        (b'mode = "on"', "always or on_listen"),
        (b'echo = "on"', "off, software, microphone"),
        (b'model = "a\\u0000"', "one line"),
        (b'domain = "coffee"\nwords = false', "needs the recogniser"),
        (b"format = 2\nnew = 1", "later release"),
        ("eagerness = 1".encode("utf-16"), "UTF-8"),
        (b"a = " + b"[" * 8_000, "nested too deeply"),
        (b"a." * 30_000 + b"b = 1", "at most"),
        (b"#" * 100_000, "at most"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_mistake_is_named(content, cause):
    with pytest.raises(TurnkeeperError, match=cause):
        parse(content)


@examples(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(
    key=st.sampled_from([field.name for field in fields(Settings)])
    | st.binary(max_size=5).map(bytes.hex),
    value=st.lists(st.sampled_from(TOKENS), max_size=5).map("".join),
)
def test_any_line_is_taken_or_refused_and_nothing_else(key, value):
    with suppress(TurnkeeperError):
        assert isinstance(parse(f"{key} = {value}".encode()), Settings)


@examples(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(at=st.integers(0, len(TEMPLATE)), damage=st.binary(max_size=8))
def test_a_damaged_file_is_taken_or_refused_and_nothing_else(at, damage):
    content = re.sub(r"(?m)^#(?=\w)", "", TEMPLATE).encode()
    with suppress(TurnkeeperError):
        assert isinstance(parse(content[:at] + damage + content[at + 4 :]), Settings)


def test_files_are_looked_for_beside_the_settings(tmp_path):
    (path := tmp_path / "s.toml").write_text('model = "lean"\ndomain = "menu.yaml"')
    assert (load(path).model, load(path).domain) == ("lean", str(tmp_path / "menu.yaml"))


def test_check_also_tries_the_model(tmp_path):
    (path := tmp_path / "s.toml").write_text('expect = "colour"')
    command = [*TURNKEEPER, "serve", "--check", "--settings", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "cannot expect 'colour'" in result.stderr


def test_a_reload_waits_for_the_turn_to_end_and_loses_no_audio(tmp_path):
    (path := tmp_path / "s.toml").write_text("")
    with serving("--settings", path) as service:
        listener, admin = service.connect(), service.connect()
        service.feed(scene(0.5, sound("long")[:16_000]))
        path.write_text('model = "lean"')
        admin.send("reload")
        # A sample now and then, or the pipe would have stalled and ended the turn.
        wait_until(lambda: service.write(sound("long")[15_999:16_000]) or service.children()[1:])
        assert service.status()["bundle"]["name"] == "default"
        service.feed(scene(sound("long")[16_000:], 4))
        assert admin.until("status")[-1]["bundle"]["name"] == "lean"
        assert len(service.children()) == 1
        service.feed(scene("yes", 3))
        heard = service.status()["t"]
        service.end_input()
        ends = [line for line in listener.rest() if line["event"] == "turn_end"]
    assert heard == pytest.approx(service.fed / 16_000, abs=0.033)
    assert all(end["complete"] for end in ends)
    assert ends[-1]["text"]
    assert ends[-1]["turn"] == len(ends) > 1


def test_reloads_give_back_the_memory_of_the_models_that_they_replace():
    with serving("--no-words") as service:
        peer, sizes = service.connect(), []
        for _ in range(5):
            service.feed(scene(0.3, "yes", 4))
            peer.ask("reload")
            sizes.append(psutil.Process(service.process.pid).memory_info().rss / 2**20)
    assert sizes[-1] - sizes[0] < 25  # MB; each model that stayed would add over 30


def test_the_last_turn_does_not_keep_the_model_that_a_reload_replaces():
    with serving() as service:
        peer, process = service.connect(), psutil.Process(service.process.pid)
        service.feed(scene(0.5, "yes", 2))
        before = process.memory_info().rss
        peer.ask("reload")
        assert process.memory_info().rss - before < 35e6  # a model takes twice that


def test_a_bad_reload_leaves_the_old_settings_in_place(tmp_path):
    (path := tmp_path / "s.toml").write_text("eagerness = 0.25")
    with serving("--settings", path) as service:
        peer = service.connect()
        for bad in ("eagerness = 7", 'model = "s.toml"', 'domain = "none.yaml"'):
            path.write_text(bad)
            assert peer.ask("reload")["event"] == "error"
            assert service.status()["settings"]["eagerness"] == 0.25
        service.write(scene(0.5, "yes", 4))
        assert kinds(peer.until("turn_end")) == ["speech_start", "respond", "turn_end"]


def test_words_reach_the_journal_only_when_asked_for_and_sighup_reloads(tmp_path):
    (path := tmp_path / "s.toml").write_text("")
    with serving("--settings", path) as service:
        service.feed(scene(0.5, "request", 4))
        assert service.journal == ""
        path.write_text("log_words = true")
        service.process.send_signal(signal.SIGHUP)
        wait_until(lambda: service.status()["settings"]["log_words"])
        peer = service.connect()
        service.feed(scene("request", 4))
        assert repr(peer.until("turn_end")[-1]["text"]) in service.journal


def test_a_pushed_bundle_that_was_damaged_since_does_not_keep_the_service_down():
    with serving("--no-words") as service:
        service.close()
        store = Store(service.state)
        with store.changing():
            store.path(digest := "0" * 64).write_bytes(b"half a bundle")
            store.commit(History(current=digest))
        service.start()
        assert service.status()["bundle"]["source"] == "settings"
        assert "starting without the pushed bundle" in service.journal
