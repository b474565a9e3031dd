"""A learned policy, exported and run as on the board."""

import subprocess
import sys

import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper.dialogue.policy import IN_BUNDLE, Dialogue, Policy
from turnkeeper.dialogue.state import BIDS
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.bundle import write_bundle
from turnkeeper_export.bidding import experiment
from turnkeeper_export.bidding.menu import FOOD
from turnkeeper_export.bidding.to_onnx import check_parity


def test_an_expert_orders_everything_and_hears_bye(policy):
    order = Dialogue(policy)
    assert order.bid() in ("low", "middle")
    for slot, fillers in FOOD.items():
        order.ordered(slot, fillers[0])
    assert order.bid() in ("high", "highest")
    assert order.next_move().act == "bye"
    assert order.filled == {"burger": "beef", "side": "fries", "drink": "cola"}


def test_a_sold_out_filler_is_put_right(policy):
    order = Dialogue(policy, {**FOOD, "drink": ["water"]})
    for slot, fillers in FOOD.items():
        order.ordered(slot, fillers[0])
    assert "drink" not in order.filled
    assert order.next_move()[:3] in (("list", "drink", ("water",)), ("refuse", "drink", ("cola",)))


def test_in_a_state_it_never_met_it_yields_and_answers(policy):
    order = Dialogue(policy)
    for slot, fillers in FOOD.items():
        order.ordered(slot, fillers[0])
    order.asked("drink", "tea")  # no simulated user asks about a filled slot
    assert order.bid() == "lowest"
    assert order.next_move()[:3] == ("no", "drink", ("tea",))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["ordered", "asked", "said"]),
            st.sampled_from(list(FOOD)),
            st.booleans(),
        ),
        max_size=30,
    )
)
def test_whatever_people_say_there_is_a_move_and_no_early_bye(policy, steps):
    order = Dialogue(policy)
    for what, slot, available in steps:
        move = order.next_move()
        assert order.bid() in BIDS
        assert move.act != "bye" or len(order.filled) == len(FOOD)
        if what == "said":
            order.said(move)
        else:
            getattr(order, what)(slot, FOOD[slot][0] if available else "caviar")


def test_parity_fails_for_another_policys_dialogues(policy):
    plan = experiment.Plan(policies=1, epochs=1000, regimes=["IDTB"], users=["novice"])
    with pytest.raises(TurnkeeperError, match="does not act as"):
        check_parity(policy, experiment.run(plan)["IDTB", "novice"][0].log)


def test_it_runs_from_a_bundle_without_the_laptops_packages(policy_bytes, tmp_path):
    write_bundle(tmp_path / "kiosk.bundle", {}, {IN_BUNDLE: policy_bytes})
    program = (
        "import sys; from turnkeeper.dialogue.policy import *;"
        "print(Dialogue(Policy.open(sys.argv[1])).next_move().act,"
        "*{'numba', 'onnx', 'turnkeeper_export'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, tmp_path / "kiosk.bundle"]
    assert subprocess.check_output(command, text=True) == "list\n"


def test_wrong_files_and_slots_are_named(policy, policy_bytes, tmp_path):
    write_bundle(tmp_path / "plain.bundle", {}, {})
    newer = onnx.load_from_string(policy_bytes)
    newer.metadata_props[0].value = '{"format": 2}'
    for attempt, cause in [
        (lambda: Policy.open(tmp_path / "plain.bundle"), "has no policy"),
        (lambda: Policy(policy_bytes[:1000]), "does not load"),
        (lambda: Policy(newer.SerializeToString()), "newer"),
        (lambda: Dialogue(policy).ordered("dessert", "pie"), "no slot 'dessert'"),
        (lambda: Dialogue(policy, {"drink": ["tea"]}), "burger, side, drink"),
    ]:
        with pytest.raises(TurnkeeperError, match=cause):
            attempt()
