import json
import threading
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.service import Peer, kinds, serving, wait_until
from support.sounds import scene
from turnkeeper import TurnkeeperError
from turnkeeper.client.protocol import ALL_COMMANDS, MAX_LINE_BYTES, decode
from turnkeeper.commands import command_from_dict
from turnkeeper.service.roster import MAX_CLIENTS

TEXTS = st.lists(st.sampled_from('aZ0 ./="\\\n\0é😀'), max_size=8).map("".join)
SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.just(10**400),
    st.floats(),
    TEXTS,
    st.sampled_from(["number", "high", "all", "status", "read", "AAAA", "\ud800", 0.5, 1]),
)
VALUES = st.one_of(SCALARS, st.lists(SCALARS, max_size=2), st.dictionaries(TEXTS, SCALARS))


@st.composite
def messages(draw):
    name = draw(st.sampled_from(sorted(ALL_COMMANDS.keys() - {"reload"})))
    own = st.sampled_from(sorted(ALL_COMMANDS[name].__dataclass_fields__.keys() - {"command"}))
    return {"command": name, **draw(st.dictionaries(own, VALUES, max_size=3))}


@pytest.fixture(scope="module")
def shared():
    """With no sound devices, so that `play` reaches none of this machine's."""
    with serving("--no-words", env={"ALSA_CONFIG_PATH": "/dev/null"}) as service:
        yield service
        assert service.journal == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"listen", "one JSON object"),
        (b"\xff\xfe\x00", "one JSON object"),
        (b"[1]", "one JSON object"),
        (b"[" * 100_000, "one JSON object"),
        (b'{"turn": ' + b"9" * 5000 + b"}", "one JSON object"),
        (b"x" * (3 * MAX_LINE_BYTES), "1 MiB at most"),
        (b"[" + b"{}," * 300_000 + b"0]", "4096 values at most"),
        (b'{"command": "dance"}', "must be one of listen"),
        (b'{"command": "listen", "timout": 1}', "not 'timout'"),
        (b'{"command": "listen", "at": NaN}', "must be a number"),
        (b'{"command": "listen", "at": 900}', "not within the last 2 s"),
        (b'{"command": "stop", "turn": 900}', "stale or wrong"),
        (b'{"command": "subscribe", "audio": "some"}', "must be one of none"),
        (b'{"command": "play"}', "needs pcm"),
        (b'{"command": "play", "pcm": "!"}', "base64"),
        (b'{"command": "play", "pcm": "", "rate": 1}', "sample rate"),
        (b'{"command": "status", "id": []}', "id must be"),
    ],
    ids=lambda value: str(value[:30]),
)
def test_a_bad_line_gets_one_error_and_the_connection_goes_on(shared, line, cause):
    peer = shared.connect()
    peer.socket.sendall(line + b'\n\r\n\xef\xbb\xbf{"command": "status"}\r\n')
    error, status = peer.read(), peer.read()
    assert error["event"] == "error"
    assert cause in error["message"]
    assert status["event"] == "status"


@settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
@given(message=messages())
def test_any_command_with_any_values_is_answered(shared, message):
    peer = Peer(shared.socket)
    peer.socket.sendall(json.dumps(message | {"id": "x"}).encode() + b"\n")
    assert peer.until("ok", "error", "status")[-1]["id"] == "x"
    peer.close()


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(message=messages(), at=st.integers(0, 60), damage=st.binary(max_size=4))
def test_a_damaged_line_is_taken_or_refused_and_nothing_else(message, at, damage):
    line = json.dumps(message).encode()
    with suppress(TurnkeeperError):
        command = command_from_dict(decode(line[:at] + damage + line[at + 2 :]), ALL_COMMANDS)
        assert command.command in ALL_COMMANDS


def test_a_client_that_stops_reading_is_dropped_and_what_it_set_lapses():
    with serving("--no-words") as service:
        stuck, healthy = service.connect(), service.connect()
        stuck.ask("subscribe", audio="all")
        stuck.ask("speaking_started")
        service.feed(scene(120))
        service.write(scene("yes", 3))
        assert kinds(healthy.until("turn_end")) == ["speech_start", "respond", "turn_end"]
        assert service.status()["clients_dropped"] == 1
        *lines, _cut_off = stuck.socket.makefile("rb")
    starts = [json.loads(line)["start"] for line in lines]
    assert starts == sorted(starts)
    assert starts[0] == 0


def test_an_app_that_dies_while_speaking_does_not_leave_the_device_deaf():
    with serving("--no-words") as service:
        app = service.connect()
        app.ask("speaking_started")
        assert service.status()["speaking"]
        app.close()
        wait_until(lambda: not service.status()["speaking"])

        # But what another client has set since does not lapse.
        first, second = service.connect(), service.connect()
        first.ask("speaking_started")
        second.ask("speaking_started")
        first.close()
        wait_until(lambda: second.ask("status")["clients"] == 1)
        assert second.ask("status")["speaking"]


def test_babbling_clients_are_slowed_while_the_others_are_served():
    def babble(peer, noise):
        with suppress(OSError):
            while True:
                peer.socket.sendall(noise)

    with serving("--no-words") as service:
        for noise in (b"\n" * 4096, b"x" * 4096, b'{"command": "expect"}\n' * 100):
            threading.Thread(target=babble, args=(service.connect(), noise), daemon=True).start()
        healthy = service.connect()
        service.write(scene(0.5, "yes", 3))
        service.end_input()
        assert kinds(healthy.rest()) == ["speech_start", "respond", "turn_end"]
        assert service.wait() == 0


def test_one_client_too_many_is_told_so():
    with serving("--no-words") as service:
        wait_until(lambda: service.status()["clients"] == 1)
        greetings = [service.connect().hello for _ in range(MAX_CLIENTS + 2)]
    assert greetings[MAX_CLIENTS - 2]["event"] == "hello"
    assert greetings[-1]["message"] == f"the service has {MAX_CLIENTS} clients already"
