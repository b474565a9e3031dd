import asyncio
import itertools
import threading
from contextlib import suppress

import pytest

from support.service import serving, wait_until
from support.sounds import scene, sound
from turnkeeper import Client, Keeper, TurnkeeperError
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.client.client import NoService
from turnkeeper.client.inbox import Inbox
from turnkeeper.events import Cancel, FloorLost, Respond, SpeechStart, TurnEnd


def until(events, kind):
    taken = []
    for event in events:
        taken.append(event)
        if isinstance(event, kind):
            return taken
    raise AssertionError(f"no {kind.event} in {taken}")


def clips(events):
    return [event.audio for event in events if isinstance(event, Respond | TurnEnd)]


def test_the_client_gives_the_events_and_clips_of_the_in_process_api_and_ends_with_the_input():
    audio = scene(3, "unfinished", 0.6, "rest", 3, "long", 3)
    with serving() as service, Client(service.socket) as client, Keeper() as keeper:
        client.status()  # the subscription is in place
        service.write(audio)
        service.end_input()
        heard, expected = list(client), keeper.feed(to_pcm16(audio)) + keeper.finish()
    assert heard == expected
    assert clips(heard) == clips(expected)


def test_a_wake_word_detector_hears_everything_and_starts_the_turn_in_the_past():
    audio = scene(0.5, "yes", 0.2)
    with (
        serving("--no-words", "--mode", "on_listen") as service,
        Client(service.socket, audio="both") as client,
    ):
        client.status()
        service.feed(audio)
        client.listen(at=0.3)
        service.write(scene(3))
        service.end_input()
        *_, end = client
        assert b"".join(clip.pcm for clip in client.audio()).startswith(to_pcm16(audio))
    assert end.complete
    assert end.start == pytest.approx(0.5, abs=0.15)


def is_connected(client):
    with suppress(NoService):
        return client.status()


def test_a_refused_command_raises_as_it_does_in_process():
    with serving("--no-words") as service, Client(service.socket) as client:
        with pytest.raises(TurnkeeperError, match="stale or wrong"):
            client.expect("number", turn=7)
        with pytest.raises(TurnkeeperError, match="cannot expect 'colour'"):
            client.expect("colour")
        client.expect("number", turn=1)


def test_the_service_dies_mid_turn_so_the_client_ends_the_turn_and_reconnects():
    with serving("--no-words") as service, Client(service.socket) as client:
        service.feed(scene(0.5, sound("long")[:16_000]))
        service.close()
        lost = until(client, TurnEnd)[-1]
        with pytest.raises(NoService):
            client.reset()
        service.start()
        wait_until(lambda: is_connected(client))
        service.write(scene(0.5, "yes", 3))
        next_turn = until(client, TurnEnd)[-1]
    assert (lost.reason, lost.complete) == ("device_lost", False)
    assert next_turn.complete


def test_a_turn_that_listen_opened_ends_too_when_the_service_dies():
    with serving("--no-words") as service, Client(service.socket) as client:
        client.listen()
        service.close()
        assert client.next_event().reason == "device_lost"


def test_async_iteration_and_closing_from_another_thread():
    async def follow(client):
        return [event async for event in client]

    with serving("--no-words") as service, Client(service.socket) as client:
        threading.Timer(0.1, client.close).start()
        assert asyncio.run(follow(client)) == []


def test_no_service_is_one_clear_error(tmp_path):
    with pytest.raises(NoService, match="no service on"):
        Client(tmp_path / "none")


def test_a_standing_respond_is_cancelled_before_the_lost_turn_ends():
    inbox = Inbox()
    for event in (SpeechStart(1.0, 1, 0.9), Respond(2.0, 1, 0.9, "", {}, 0.8)):
        inbox.take(event.to_dict())
    inbox.lose()
    inbox.end()
    kinds = [type(event) for event in iter(inbox.next_event, None)]
    assert kinds == [SpeechStart, Respond, Cancel, TurnEnd]


def test_an_app_that_takes_no_events_keeps_a_bounded_number_of_whole_turns():
    inbox = Inbox()
    for turn in range(1, 5000):
        start, end = SpeechStart(0, turn, 0), TurnEnd(0, turn, "reset", False, 0, 0, "", {})
        for event in (start, end, FloorLost(0, turn + 1)):
            inbox.take(event.to_dict())
    inbox.end()
    kept = list(iter(inbox.next_event, None))
    turns = [type(event) for event in kept if not isinstance(event, FloorLost)]
    assert len(kept) < 1100
    assert turns == list(itertools.chain(*[(SpeechStart, TurnEnd)] * (len(turns) // 2)))
