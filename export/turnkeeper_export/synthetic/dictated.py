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
NUMBERED = (  # what leads up to a number, and how many digits it then has
    (
        ",,it's,my number is,my phone number is,the number is,call,dial,phone",
        (7, 10, 10, 10, 10, 10, 11),
    ),
    ("you can reach me at,call me back on,send a text to,her number is,his number is", (10, 11)),
    ("my card number is,the card number is,my credit card is", (16,)),
    ("my zip code is,the zip code is,the postal code is", (5, 5, 6)),
    ("my pin is,the code is,extension", (4, 4, 6)),
)
ORDERS = (  # whole, though longer requests begin with them
    "repeat,repeat that,please repeat,say that again,restart,start over,continue,go back,next,play,"
    "pause,resume,help,louder,quieter,what time is it,what day is it,what's the time,what's next,"
    "what's the weather,turn it on,turn it off,turn it up,turn it down,put it on,i'm done"
)
ITEMS = (
    "milk,eggs,bread,butter,cheese,apples,bananas,oranges,rice,pasta,flour,sugar,salt,pepper,tea,"
    "coffee,juice,water,chicken,fish,beef,onions,potatoes,tomatoes,carrots,soap,batteries,cereal,"
    "toilet paper,paper towels,olive oil,ice cream,yogurt,beans,honey,jam,a pizza,a salad,fries,"
    "a burger,two lemons,mushrooms,bacon,ham,garlic,lettuce,wine,beer,cookies,shampoo,toothpaste"
)
LISTED = (
    "{},i need {},we need {},i'd like {},i want {},buy {},order {},get me {},add {},can i have {},"
    "add {} to my shopping list,put {} on the list,remind me to buy {},we're out of {}"
)


def dictated(count: int, rng: random.Random) -> Iterator[str]:
    """Digit strings, spellings, dates, times, addresses and short answers, `count` of each."""
    english = RbnfEngine.for_language("en")

    def say(low: int, high: int, purpose: FormatPurpose = FormatPurpose.CARDINAL) -> str:
        return re.sub(r"\W+", " ", english.format_number(rng.randint(low, high), purpose).text)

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


def numbers(count: int, rng: random.Random) -> Iterator[str]:
    """Whole phone and card numbers, most of them inside a sentence."""
    for _ in range(count):
        opener, lengths = rng.choice(NUMBERED)
        digits = rng.choices(DIGITS.split(), k=rng.choice(lengths))
        yield " ".join([rng.choice(opener.split(",")), *digits]).strip()


def orders(count: int, rng: random.Random) -> Iterator[str]:
    yield from rng.choices(ORDERS.split(","), k=count // 5)


def lists(count: int, rng: random.Random) -> Iterator[str]:
    """Lists, which end only after their "and"."""
    for _ in range(count):
        *most, last = rng.sample(ITEMS.split(","), rng.randint(2, 5))
        items = f"{' '.join(most)} {rng.choice(['and', 'and', 'and some', 'and also'])} {last}"
        yield rng.choice(LISTED.split(",")).format(items)
