"""The kiosk: whole spoken orders through the real engine, and what the clerk does at each event."""

import importlib
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from support.soundcard import needs_soundcard, soundcard
from support.sounds import scene
from turnkeeper import Keeper, events
from turnkeeper.dialogue.policy import Policy
from turnkeeper.units import FRAME
from turnkeeper_export.bidding.menu import read_menu

KIOSK = Path(__file__).parents[2] / "examples/kiosk"

pytestmark = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")


@pytest.fixture(scope="module")
def simulated():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(KIOSK)
        yield importlib.import_module("simulated")


@pytest.fixture(scope="module")
def shop(simulated):
    return simulated.open_shop(simulated.options("").parse_args([]))


@pytest.fixture
def counter(simulated, shop):
    """A clerk, and a way to say things to it."""
    room = simulated.Room(np.random.default_rng(0))
    with Keeper(shop.runner, echo_cancelled=True) as keeper:
        clerk = shop.clerk(keeper, shop.policy, shop.voice, room)

        def say(*parts):
            speech = (shop.manner.voice.say(p) if isinstance(p, str) else p for p in parts)
            audio = scene(*speech)
            for start in range(0, len(audio) - FRAME + 1, FRAME):
                if not clerk.done:
                    clerk.hear(room.record(audio[start : start + FRAME]))

        yield SimpleNamespace(clerk=clerk, keeper=keeper, room=room, say=say)


def spoken(clerk):
    return [line.text for line in clerk.transcript if line.who == "kiosk"]


def test_the_policy_is_the_one_for_the_menu():
    assert Policy.open(KIOSK / "policy.onnx").menu == read_menu(KIOSK / "menu.yaml")


def test_simulated_customers_get_what_they_want(shop):
    outcomes = [shop.serve(0, number) for number in range(6)]
    assert sum(outcome.right for outcome in outcomes) >= 5
    assert all(outcome.transcript[-1].text == "Thank you!" for outcome in outcomes)


def test_a_sure_customer_outbids_the_kiosk_and_hears_only_thanks(counter):
    counter.say(0.3, "I'll have a beef burger.", 0.2, "Fries, please.", 0.2, "Water, please.", 4)
    assert spoken(counter.clerk) == ["Thank you!"]
    assert counter.clerk.order.filled == {"burger": "beef", "side": "fries", "drink": "water"}
    assert counter.clerk.done


def test_something_off_the_menu_is_put_right(counter):
    counter.say(0.3, "I'll have a beef burger.", 0.2, "Fries, please.", 0.2, "Coffee, please.", 3)
    assert spoken(counter.clerk)[0] == "For your drink, we have lemonade or water."
    assert "drink" not in counter.clerk.order.filled


def test_a_silent_customer_hears_the_menu_and_is_given_up_on(counter):
    counter.say(45)
    assert {text.split()[2] for text in spoken(counter.clerk)[:3]} == {"burger,", "side,", "drink,"}
    assert counter.clerk.done
    assert not counter.clerk.order.filled


def test_talking_over_the_kiosk_stops_it(counter):
    counter.say(1.2)
    assert counter.room.sounding
    counter.say("I'll have a beef burger.")
    assert not counter.room.sounding
    counter.say(2.5)
    assert counter.clerk.order.filled == {"burger": "beef"}


def test_a_backchannel_is_spoken_and_leaves_the_turn_open(counter):
    counter.say(0.3, "I would like")
    counter.keeper.feed = lambda *_: [events.Backchannel(counter.keeper.t, 1)]
    counter.say(0.04)
    del counter.keeper.feed
    assert counter.room.sounding
    counter.say("a beef burger, please.", 2.5)
    assert [line.who for line in counter.clerk.transcript].count("heard") == 1
    assert counter.clerk.order.filled == {"burger": "beef"}


@pytest.mark.slow
@needs_soundcard
def test_it_takes_an_order_through_a_sound_card(shop):
    order = shop.manner.voice.say("I'll have a beef burger and fries and water, please.")
    command = [sys.executable, KIOSK / "kiosk.py", "--echo-cancelled"]
    with (
        soundcard() as card,
        subprocess.Popen(command, env=card.env, stdout=subprocess.PIPE, text=True) as kiosk,
    ):
        try:
            assert "we have" in kiosk.stdout.readline()
            card.say(scene(0.5, order, 3)).wait()
            printed = kiosk.communicate(timeout=90)[0]
        finally:
            kiosk.kill()
    assert printed.endswith("The order: {'burger': 'beef', 'side': 'fries', 'drink': 'water'}\n")
