"""The kind of answer that a question asks for, and whether a sentence is finished."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper import Model
from turnkeeper.commands import EXPECTATIONS
from turnkeeper.words.questions import MORE, expectation

QUESTIONS = {
    "number": [
        "What's your phone number?",
        "Thanks. Could you give me your account number, please?",
        "Please read me the six digits.",
        "And your card number?",
        "What’s the ZIP code?",  # noqa: RUF001
    ],
    "spelling": ["How do you spell that?", "Can you spell your surname?", "What is your email?"],
    "address": ["What's your address?", "Where should we deliver it?"],
    "list": ["What would you like to add to the list?", "Which toppings would you like?"],
    "time": ["When do you want to travel", "For what time?", "How long should it run?"],
    "place": ["Where are you leaving from?", "Which room?"],
    "yes_no": [
        "Shall I proceed?",
        "Is that the right address?",
        "Do you have an account number?",
        "Your number is 555 0100. Is that correct? Just tell me.",
        "That's two lattes, right?",
        "Would you like to hear when it leaves?",
    ],
    MORE: ["Anything else?", "Is there anything else I can help with?", "Will that be all?"],
    "size": ["What size would you like?"],
    None: [
        "",
        "How can I help?",
        "The timer is set.",
        "Would you like tea or coffee?",
        "Let me know when you are ready.",
        "I have saved your number.",
        "¿Cuál es tu número?",
    ],
}


@pytest.mark.parametrize(
    ("question", "kind"), [(each, kind) for kind, some in QUESTIONS.items() for each in some]
)
def test_a_question_gives_its_kind(question, kind):
    assert expectation(question, ["size"]) == kind


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text())
def test_any_text_gives_a_kind_or_none(text):
    assert expectation(text) in (None, MORE, *EXPECTATIONS)


@pytest.fixture(scope="module")
def odds():
    model = Model("lean", words=False)
    return lambda text: model.sentence(model.understand(text, None).words)


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        ("Turn on the", "hallway lamp"),
        ("Could you book me a table for", "two people tonight"),
        ("I need apples, rice", "and cheese"),
        ("My number is 412-555", "-0134"),
        ("My number is four one two five five five oh one", "three four"),
    ],
)
def test_half_a_sentence_a_list_or_a_number_is_unfinished(odds, start, rest):
    assert odds(start) < -4 and odds(f"{start} {rest}".replace(" -", "-")) > -3


@pytest.mark.parametrize("text", ["Quiero ir a la", "मुझे एक कॉफ़ी चाहिए", "Ich hätte gern den", ""])
def test_another_language_gets_no_verdict(odds, text):
    assert odds(text) is None
