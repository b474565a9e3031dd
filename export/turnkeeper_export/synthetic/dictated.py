"""Made-up sentences of the kinds that people dictate, which the text corpora lack."""

import calendar
import random
import re
import string
from collections.abc import Iterator

from unicode_rbnf import FormatPurpose, RbnfEngine

DIGITS = "zero oh one two three four five six seven eight nine"
STREETS = "main oak park hill lake maple church high market washington north south east west"
STREET_KINDS = "street street avenue avenue road road drive lane boulevard court way place square"
PLACES = (
    "new york,los angeles,chicago,houston,boston,seattle,san francisco,london,paris,toronto,"
    "california,texas,florida,north carolina,pennsylvania,the airport,the station,downtown,home"
)
ANSWERS = (
    "yes,yes,no,no,yeah,nope,okay,sure,yes please,no thanks,no thank you,that's right,correct,"
    "stop,stop,cancel,wait,never mind,go on,thanks,thank you,i don't know,maybe,uh huh,hello"
)
HESITATIONS = "um,uh,um,uh,hmm,well,so,like,you know,i mean,i think,let me see,actually,and,but"


def dictated(count: int, rng: random.Random) -> Iterator[str]:
    """Digit strings, spellings, dates, times, addresses and short answers, `count` of each."""
    numbers = RbnfEngine.for_language("en")

    def say(low: int, high: int, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
        return re.sub(r"\W+", " ", numbers.format_number(rng.randint(low, high), purpose).text)

    def pick(choices: str, separator: str = " ") -> str:
        return rng.choice(choices.split(separator))

    def digits(length: int) -> str:
        return " ".join(pick(DIGITS) for _ in range(length))

    for _ in range(count):
        yield digits(rng.choice([3, 4, 5, 7, 10, 10]))
        yield " ".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 10)))
        yield pick(ANSWERS, ",")
        month = rng.choice(calendar.month_name[1:]).lower()
        day = say(1, 31, FormatPurpose.ORDINAL)
        year = say(1950, 2035, FormatPurpose.YEAR)
        yield pick(f"{month} {day},{month} {day} {year},the {day} of {month}", ",")
        hour = say(1, 12)
        yield pick(f"{hour} o'clock,{hour} {say(10, 59)},at {hour} {pick('a p')} m", ",")
        house = pick(f"{say(1, 999)},{digits(3)},{say(10, 99)} {say(10, 99)}", ",")
        street = f"{house} {pick(STREETS)} {pick(STREET_KINDS)}"
        place = pick(PLACES, ",")
        yield pick(f"{street},{street} apartment {say(1, 99)},{street} {place} {digits(5)}", ",")


def hesitate(sentence: str, rng: random.Random) -> str:
    """The sentence with a hesitation before one of its words."""
    words = sentence.split()
    words.insert(rng.randrange(len(words)), rng.choice(HESITATIONS.split(",")))
    return " ".join(words)
