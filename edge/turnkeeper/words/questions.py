"""What kind of answer the device's own words ask for. It knows English questions only."""

import re
from collections.abc import Sequence

MORE = "more"  # a kind of our own: "no" ends the turn, and "yes" may well run on

_LONGEST = 200  # characters of a question are read: the patterns are slow on many more
_WHAT = r"\b(what|what's|which|tell me|give me|say|read|enter|provide|state|need|have|get|repeat)\b"
_KINDS = {  # the first that fits
    MORE: r"\b(anything|something) (else|more|further)\b|\bany (other|more|further)\b"
    r"|\b(is|will) that (be )?(all|everything|it)\b",
    "spelling": r"\bspell(ed|ing)?\b|\bspelt\b|letter by letter|" + _WHAT + r".*\be-?mail\b",
    "number": _WHAT + r".*\b(number|digits|pin|(zip|post|postal|security|verification) ?code)\b"
    r"|^(and )?(your )?(\w+ )?(number|zip code)\b",
    "address": _WHAT + r".*\baddress\b|\bwhere do you live\b|\bwhere\b.*\b(deliver|ship|send)",
    "list": r"\b(list|name) (the|all|your|each|them|some)\b"
    r"|\b(what|which) (\w+ )?(items|things|toppings|ingredients|groceries|symptoms|guests|names)\b"
    r"|\bwhat\b.*\b(add|put|on|to)\b.*\blist\b|\bwhat do you need\b|\bwho\b.*\binvite\b",
    "time": r"\b(what|which) (time|day|date)\b|^(and |so |for )?when\b(?! you\b)|\bhow long\b",
    "place": r"^(and |so |from )?where\b|\b(what|which) (city|town|room|stop|station|airport)\b"
    r"|\bdestination\b",
}
# "Is that the right address?" and "Do you have a phone number?" ask for no address or number.
_YES_NO = re.compile(
    r"(and |so |now |okay |also )?(is|are|was|were|am|do|does|did|have|has|shall|should|will|would"
    r"|can|could|may|isn't|aren't|don't|didn't|want|ready|okay|right)\b"
)
_ASKS = re.compile(r"(now |and )?(please|wh\w+|how|tell|give|say|read|enter|spell|list|name)\b")
_REQUEST = re.compile(  # but these only seem to ask for a yes
    r"\b(can|could|would|will) you (please )?(tell|give|say|spell|read|repeat|list|name|describe"
    r"|explain|provide)\b|\b(can|could|may) i (please )?(have|get|take|ask)\b"
)


def expectation(text: str, slot_names: Sequence[str] = ()) -> str | None:
    """From the last question in `text`, or else from a request such as "please spell it"."""
    sentences = re.findall(r"[^.?!]+[.?!]*", text.lower().replace("\u2019", "'"))
    sentences = [each for each in sentences if "?" in each] or [
        each for each in sentences[-1:] if _ASKS.match(each.strip())
    ]
    if not sentences:
        return None
    clauses = [clause.strip() for clause in re.split("[,;:]", sentences[-1][-_LONGEST:])]
    question = " ".join(clauses)
    if re.search(_KINDS[MORE], question):
        return MORE
    opens = _YES_NO.match(clauses[0]) or _YES_NO.match(clauses[-1])
    if (
        opens
        and not re.search(r"^(\w+ )?(wh\w+|how)\b", question)
        and not _REQUEST.search(question)
    ):
        choice = re.search(r"\bor\b(?! not?\b)", question)
        return None if choice else "yes_no"
    if re.search(r"\byes,? or no\b", question):
        return "yes_no"
    for slot in slot_names:
        named = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", slot).lower()
        if re.search(rf"\b(what|which|how many) (\w+ of )?{re.escape(named)}\b", question):
            return slot
    return next((kind for kind, pattern in _KINDS.items() if re.search(pattern, question)), None)
