"""Taking the floor: the cost model, the oracle, the learned policy, and the live judge."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.laws import check_laws, names, only
from support.sounds import scene, write_wav
from turnkeeper import Keeper
from turnkeeper.errors import TurnkeeperError
from turnkeeper.features.partials import Partials
from turnkeeper.models.bundle import DATA
from turnkeeper.models.floor import IN_A_ROW, FloorJudge, load_floor
from turnkeeper.words.heard import Heard, Parse
from turnkeeper.words.language import DOMAINS_FOLDER
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.training.floor import evaluate_floor, rewards, train_floor
from turnkeeper_export.training.floor.episodes import Episode, count_slots, episodes
from turnkeeper_export.training.floor.jobs import trained
from turnkeeper_export.training.floor.policy import learn
from turnkeeper_export.training.floor.tables import tables
from turnkeeper_export.training.floor.validation import ORACLE, SMOOTHED, WAIT, cross_validate
from turnkeeper_export.work import ModelName

ORDER = {"size": "large", "coffeeDrink": "latte", "milkAmount": "soy milk"}
LABEL = {"drink": "tea"}


def partials(seed, goes_wrong):
    """A few words, the right slot, talk outside the domain, and perhaps a wrong slot from it."""
    before, after = np.random.default_rng(seed).integers(3, 7, 2)
    heard = [Heard(("go",) * n, parse=Parse.UNFINISHED) for n in range(before)]
    heard += [Heard(("go",) * (before + n), LABEL, unparsed=n, after=n) for n in range(after)]
    return heard + [replace(heard[-1], slots={"drink": "milk"})] * goes_wrong


def episode(seed, goes_wrong):
    heard, follower = partials(seed, goes_wrong), Partials()
    seconds = np.arange(1.0, len(heard) + 1) / 4
    features = [follower.add(now, t, 0, ()) for now, t in zip(heard, seconds, strict=True)]
    counts = np.transpose([count_slots(now.slots, LABEL) for now in heard])
    return Episode(str(seed), "clean", 1, np.array(features), seconds, *counts)


@pytest.fixture(scope="module")
def rambles():
    return [episode(seed, seed % 2) for seed in range(30)]


def test_the_reward_is_the_papers():
    assert count_slots({"a": "X", "b": "y", "c": "z"}, {"a": "x", "b": "n", "d": "w"}) == (1, 2)
    assert rewards.rewards(episode(0, True), 4)[[0, -2, -1]].tolist() == [-1, 2, -2]
    assert rewards.turns_per_slot([episode(0, False)]) == 2
    assert rewards.turns_per_slot([episode(0, False), episode(0, True)]) == 4


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-3, 3), min_size=1, max_size=12))
def test_the_oracle_stops_at_the_first_best_partial_from_wherever_it_stands(gains):
    stops = rewards.oracle(np.array(gains))
    for at in range(len(gains)):
        assert rewards.first_stop(stops[at:]) == np.argmax(gains[at:])


def test_the_exported_judge_stops_where_the_learned_policy_does(rambles):
    policy = learn(rambles)
    judge = FloorJudge(load_floor(policy.onnx(rambles[0].features)))
    for seed in range(100, 105):
        judge.start()
        live = [judge.hear(now, n / 4, 0, ()) for n, now in enumerate(partials(seed, True), 1)]
        unseen = episode(seed, True)
        assert live == policy.stops(unseen, IN_A_ROW).tolist()
        assert unseen.correct[live.index(True)] == 1


def test_the_tables_show_the_gain_on_turns_that_go_wrong(rambles):
    figures = json.loads(json.dumps(cross_validate(rambles)))
    wait, best, ours = (figures["policies"][name] for name in (WAIT, ORACLE, SMOOTHED))
    assert (wait["reward"], wait["incorrect_slots"], best["reward"]) == (0, 0.5, 2)
    assert ours["reward"] > 1.8 and ours["duration_decrease"] > 0.2
    assert figures["classification"][SMOOTHED]["precision"] > 0.9
    assert all(f"Table {n}" in tables(figures) for n in (6, 7, 8))


def test_it_is_recommended_only_where_it_gains(rambles):
    assert trained(rambles).recommended
    assert not trained([episode(seed, False) for seed in range(30)]).recommended


def test_a_recording_becomes_an_episode_and_too_few_train_nothing(tmp_path):
    path = write_wav(tmp_path / "order.wav", scene(0.5, "coffee", 1))
    turn = CorpusTurn("shop", "1", path, ((0.5, 2.8),), slots=ORDER | {"size": "small"})
    model = ModelName("lean", "coffee")
    (played,) = episodes(model, [turn])
    assert (played.correct[0], played.correct[-1], played.incorrect[-1]) == (0, 2, 1)
    assert train_floor(model, [turn]) is None and evaluate_floor(model, [turn]) is None


def test_a_model_for_other_features_is_refused():
    with pytest.raises(TurnkeeperError, match="other features"):
        load_floor((DATA / "models/voice.onnx").read_bytes())


def hear(domain, *parts, model="lean"):
    with Keeper(model, domain=domain) as keeper:
        events = keeper.feed(scene(0.5, *parts, 2.5)) + keeper.finish()
    check_laws(events)
    return events


@pytest.fixture
def rude(tmp_path):
    path = tmp_path / "rude.yaml"
    path.write_text((DOMAINS_FOLDER / "coffee.yaml").read_text() + "take_floor: true\n")
    return path


@pytest.mark.parametrize("model", ["lean", "default"])
def test_an_order_that_runs_on_is_cut_off_and_its_rest_opens_no_turn(rude, model):
    events = hear(rude, "coffee", "long", model=model)
    end = only(events, "turn_end")
    assert (end.reason, end.complete, end.slots) == ("take_floor", True, ORDER)
    assert end.t < 6 and names(events) == ["speech_start", "respond", "turn_end"]


def test_nobody_is_cut_off_unless_the_domain_asks_and_a_slot_is_heard(rude):
    assert only(hear("coffee", "coffee", "long"), "turn_end").reason == "silence"
    assert only(hear(rude, "long"), "turn_end").reason == "silence"
