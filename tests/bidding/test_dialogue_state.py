"""The information state's rules, as the board runs them."""

from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper.dialogue import state as d

DRINK, BURGER, SIDE = range(3)


def actions(state):
    return {action for action in range(d.ACTIONS) if d.proposed(state) >> action & 1}


def test_the_papers_table_2():
    state = d.after_action(d.State(3), d.QUERY + DRINK)
    assert d.asked_by(state, d.SYSTEM) == DRINK
    state = d.after_inform(state, DRINK, available=False)
    assert {d.REFUSE, d.LIST + DRINK} <= actions(state)
    assert d.QUERY + DRINK not in actions(state)
    state = d.after_question(d.after_action(state, d.REFUSE), DRINK)
    assert d.REFUSE not in actions(state)
    assert d.slot_of(state, d.ANSWER) == DRINK
    state = d.after_inform(d.after_action(state, d.ANSWER), DRINK, available=True)
    assert actions(state) == {
        d.LIST + BURGER,
        d.LIST + SIDE,
        d.QUERY + BURGER,
        d.QUERY + SIDE,
        d.BYE,
    }
    assert d.unfilled_slots(state) == 2


def test_questions_are_answered_newest_first():
    state = d.after_question(d.after_question(d.State(3), SIDE), DRINK)
    assert d.slot_of(state, d.ANSWER) == DRINK
    assert d.slot_of(d.after_action(state, d.ANSWER), d.ANSWER) == SIDE


def test_a_policy_sees_who_asked_but_not_about_what():
    side, drink = (d.after_question(d.State(3), slot) for slot in (SIDE, DRINK))
    assert d.rl_state(side, True) == d.rl_state(drink, True) != d.rl_state(d.State(3), True)


def test_stored_policies_keep_their_numbering():
    """A change here needs a new policy.FORMAT, and a way to read the old one."""
    state = d.after_action(d.after_inform(d.State(3), SIDE, True), d.LIST + BURGER)
    state = d.after_question(d.after_inform(state, DRINK, False), BURGER)
    assert d.rl_state(state, True) == 2 * (((3 << 24 | 1) << 12 | 4 << 6 | 2) * 15 + 3) + 1


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 59)), max_size=60))
def test_any_dialogue_fits_the_simulators_integers(steps):
    state, seen = d.State(d.MAX_SLOTS), {}
    for what, number in steps:
        slot, open_to_us = number % state.slots, sorted(actions(state))
        if what == 0:
            state = d.after_action(state, open_to_us[number % len(open_to_us)])
        elif what == 1:
            state = d.after_question(state, slot)
        else:
            state = d.after_inform(state, slot, available=what == 2)
        key = d.rl_state(state, False)
        assert 0 < key < 2**63 and max(state) < 2**63
        assert seen.setdefault(key, actions(state)) == actions(state)
        assert all(0 <= d.slot_of(state, a) < state.slots for a in actions(state) - {d.BYE})
