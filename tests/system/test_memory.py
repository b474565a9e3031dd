"""The worst that the stated limits allow, in a real memory cgroup of the unit's size."""

import base64
import random
import re
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from support.container import own_cgroups
from support.service import TURNKEEPER, serving, wait_until
from support.soundcard import needs_soundcard, soundcard
from support.sounds import scene, sound
from turnkeeper.board import shipped
from turnkeeper.client.link import request
from turnkeeper.service.roster import MAX_CLIENTS
from turnkeeper.units import RATE
from turnkeeper.words.domain.limits import MAX_NODES, MAX_WORDS

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

UNIT = (shipped("systemd") / "turnkeeper.service").read_text()
LIMIT = int(re.search(r"(?m)^MemoryMax=(\d+)M", UNIT)[1]) << 20
VERSION_1 = Path("/sys/fs/cgroup/memory").is_dir()
FILES = (
    ("memory.limit_in_bytes", "memory.max_usage_in_bytes", "memory.oom_control")
    if VERSION_1
    else ("memory.max", "memory.peak", "memory.events")
)


@contextmanager
def limited(settings, **more):
    """A service, of whose processes the kernel must kill none."""
    with own_cgroups(["/sys/fs/cgroup/memory" if VERSION_1 else "/sys/fs/cgroup"]) as (
        groups,
        join,
    ):
        limit, peak, kills = (groups[0] / name for name in FILES)
        limit.write_text(str(LIMIT))
        with serving("--settings", settings, program=[*join, *TURNKEEPER], **more) as service:
            print(f"at the start: {int(peak.read_text()) >> 20} MB")
            try:
                yield service
            finally:
                print(service.journal[-500:])  # shown with a failure
            print(f"at the peak: {int(peak.read_text()) >> 20} of {LIMIT >> 20} MB")
            assert "oom_kill 0" in kills.read_text().splitlines()


def hears(service):
    peer = service.connect()
    service.write(scene(1, "yes", 4))
    return peer.until("turn_end")[-1]["complete"]


@needs_soundcard
def test_every_limit_of_the_socket_at_once_and_then_a_reload(tmp_path):
    (settings := tmp_path / "s.toml").write_text("max_length = 600\neagerness = 0")
    with soundcard() as card, limited(settings, env=card.env) as service:
        request({"command": "record", "action": "on"}, service.socket)
        subscribers = [service.connect() for _ in range(150)]
        for peer in subscribers:
            peer.ask("subscribe", audio="turns")
            peer.socket.setblocking(False)
        service.feed(scene(0.5))
        for _ in range(20):  # one turn of nearly ten minutes; they stop reading at its end
            service.feed(np.resize(sound("request"), 29 * RATE))
            for peer in subscribers:
                with suppress(BlockingIOError):
                    while peer.socket.recv(1 << 20):
                        pass
        assert service.status()["turns"] == 0
        service.feed(scene(5))
        wait_until(lambda: service.status()["recording"]["takes"])

        admin = service.connect()
        peers = [service.connect() for _ in range(MAX_CLIENTS - 2 - service.status()["clients"])]
        pcm = base64.b64encode(bytes(750_000)).decode()  # 187 s at this rate
        for peer in peers[:20]:
            peer.send("play", pcm=pcm, rate=4001, width=1, backchannel=True)
        for peer in peers:
            with suppress(OSError):
                peer.socket.sendall(b'{"command": "status"}\n' * 200 + b" " * 1_000_000)
        for _ in range(2):
            assert admin.ask("reload")["event"] == "status"
        admin.ask("stop")
        assert hears(service)


def test_reloads_between_turns_do_not_add_up():
    with serving() as service:
        peer, process, resident = service.connect(), psutil.Process(service.process.pid), []
        for _ in range(14):
            assert peer.ask("reload")["event"] == "status"
            service.feed(scene(0.5, "request", 2, "coffee", 2, "phone_number", 2))
            resident.append(process.memory_info().rss >> 20)
    assert max(resident[-4:]) - max(resident[:4]) <= 5, resident


def test_a_domain_of_the_largest_size_is_loaded_twice_and_a_larger_one_is_refused(tmp_path):
    syllables, rng = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"], random.Random(0)
    words = ["".join(rng.choices(syllables, k=4)) for _ in range(MAX_WORDS - 100)]

    def write(count):
        names = "".join(f"    - {' '.join(rng.choices(words, k=2))}\n" for _ in range(count))
        (tmp_path / "names.yaml").write_text(f"sentences: call {{name}}\nlists:\n  name:\n{names}")

    (settings := tmp_path / "s.toml").write_text("")
    with limited(settings) as service:
        settings.write_text('domain = "names.yaml"')
        (admin := service.connect()).socket.settimeout(400)
        write(MAX_NODES * 2 // 3)  # many share their first word
        for _ in range(2):
            assert admin.ask("reload")["event"] == "status"
            assert hears(service)
        write(MAX_NODES)
        assert "too large" in admin.ask("reload")["message"]
        assert hears(service)
