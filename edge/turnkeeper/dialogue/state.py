"""The system's information state in a slot-filling dialogue (Selfridge and Heeman 2010, §5.1).

The board runs these rules as plain Python and the simulator compiles these same functions with
numba, so they use nothing but integers. A slot is its index. A set of slots is a bit mask. A stack
is a number with one hexadecimal digit for each entry, the newest last.
"""

from typing import NamedTuple

MAX_SLOTS = 6  # a table of states grows fivefold with each slot: here, to half a million rows
NO_SLOT = -1
SYSTEM, USER = 0, 1

# The system's actions (Table 1). LIST and QUERY have the slot added to them. Between equal costs
# the first action wins, so in a state that it has never met a policy answers before it asks.
ANSWER = 0  # yes or no, to the question under discussion
REFUSE = 1  # the filler last ordered in vain is not available
LIST = 2  # the available fillers
QUERY = LIST + MAX_SLOTS
BYE = QUERY + MAX_SLOTS
ACTIONS = BYE + 1

# Turn actions use the same columns of the table, the most patient first.
BIDS = ("lowest", "low", "middle", "high", "highest")


class State(NamedTuple):
    slots: int  # how many there are
    filled: int = 0  # set: those that hold an available filler
    listed: int = 0  # set: the paper's Given-Slot-Fillers
    wrong: int = 0  # stack: those that hold an unavailable filler
    questions: int = 0  # stack: the questions under discussion, each 2 * slot + speaker
    last: int = BYE  # the system's last action; before its first, the end of another dialogue


def after_inform(state: State, slot: int, available: bool) -> State:
    """The user has ordered a filler."""
    bit = 1 << slot
    filled = state.filled | bit if available else state.filled & ~bit
    wrong = without(state.wrong, slot) if available else pushed(state.wrong, slot)
    questions = without(without(state.questions, 2 * slot + SYSTEM), 2 * slot + USER)
    return State(state.slots, filled, state.listed, wrong, questions, state.last)


def after_question(state: State, slot: int) -> State:
    """The user has asked whether a filler is available."""
    questions = pushed(state.questions, 2 * slot + USER)
    return State(state.slots, state.filled, state.listed, state.wrong, questions, state.last)


def after_action(state: State, action: int) -> State:
    """The system has spoken."""
    slot, kind = slot_of(state, action), kind_of(action)
    listed, wrong, questions = state.listed, state.wrong, state.questions
    if kind == QUERY:
        for other in range(state.slots):  # a new question replaces the system's last one
            questions = without(questions, 2 * other + SYSTEM)
        questions = pushed(questions, 2 * slot + SYSTEM)
    if kind == LIST:
        listed |= 1 << slot
    if kind in (LIST, ANSWER):
        questions = without(questions, 2 * slot + USER)
    if kind in (LIST, REFUSE):
        wrong = without(wrong, slot)
    return State(state.slots, state.filled, listed, wrong, questions, action)


def proposed(state: State) -> int:
    """The set of actions that the system may choose from."""
    unfilled = ~state.filled & ((1 << state.slots) - 1)
    empty, wrong = unfilled, state.wrong
    while wrong:
        empty &= ~(1 << top(wrong))
        wrong >>= 4
    actions = unfilled << LIST | empty << QUERY | 1 << BYE
    if state.wrong:
        actions |= 1 << REFUSE
    if asked_by(state, USER) != NO_SLOT:
        actions |= 1 << ANSWER
    return actions


def rl_state(state: State, turn_action: bool) -> int:
    """What a policy may see, as one number: of the questions, only who asked each."""
    speakers, questions = 1, state.questions  # the leading 1 marks the depth
    while questions:
        speakers = 2 * speakers + top(questions) % 2
        questions >>= 4
    key = speakers << 4 * MAX_SLOTS | state.wrong
    key = (key << MAX_SLOTS | state.filled) << MAX_SLOTS | state.listed
    return 2 * (key * ACTIONS + state.last) + int(turn_action)


def unfilled_slots(state: State) -> int:
    count = 0
    for slot in range(state.slots):
        count += ~state.filled >> slot & 1
    return count


def kind_of(action: int) -> int:
    return action if action < LIST else action - (action - LIST) % MAX_SLOTS


def slot_of(state: State, action: int) -> int:
    """The slot that an action is about."""
    if action == ANSWER:
        return asked_by(state, USER)
    if action == REFUSE:
        return top(state.wrong)
    return NO_SLOT if action == BYE else action - kind_of(action)


def asked_by(state: State, speaker: int) -> int:
    """The slot of the newest open question, if that speaker asked it."""
    question = top(state.questions)
    return question // 2 if state.questions and question % 2 == speaker else NO_SLOT


def top(stack: int) -> int:
    return (stack & 15) - 1


def pushed(stack: int, entry: int) -> int:
    """The stack with this entry on top, and nowhere else."""
    return without(stack, entry) << 4 | entry + 1


def without(stack: int, entry: int) -> int:
    shift = 0
    while stack >> shift:
        if top(stack >> shift) == entry:
            return stack >> (shift + 4) << shift | stack & ((1 << shift) - 1)
        shift += 4
    return stack
