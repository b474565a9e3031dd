"""From what people write to what they say: "Café #2" is "cafe number two"."""

import itertools
import re
import unicodedata
from functools import cache, lru_cache

from unicode_rbnf import FormatPurpose, RbnfEngine

from turnkeeper.words.domain.grammar import Words

SYMBOLS = {"%": "percent", "&": "and", "°": "degrees", "+": "plus", "@": "at", "#": "number"}
CURRENCIES = {"$": "dollars", "€": "euros", "£": "pounds"}
PIECES = re.compile(
    r"(?P<ordinal>\d{1,9})(?:st|nd|rd|th)\b"
    r"|(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"|(?P<currency>[$€£])?(?P<minus>^-)?(?P<number>\d+(?:,\d{3})*)(?:\.(?P<fraction>\d+))?"
    r"|(?P<word>[^\W\d_]+(?:'[^\W\d_]+)*)"
    r"|(?P<symbol>[%&°+@#])"
)
# Letters that do not decompose into a plain letter and an accent, and the curly apostrophe.
PLAIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u2019": "'"})
LONGEST_CARDINAL = 7  # digits; longer numbers are read one digit at a time
MAX_READINGS = 4  # of one token, which may hold many numbers


@lru_cache(maxsize=4096)
def readings(token: str) -> list[Words]:
    """The ways to say one run of text between spaces, the likeliest first."""
    decomposed = unicodedata.normalize("NFKD", token.casefold()).translate(PLAIN)
    plain = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    choices = itertools.product(*map(_say, PIECES.finditer(plain)))
    first = itertools.islice(choices, MAX_READINGS)
    return [tuple(re.findall(r"[\w']+", " ".join(choice))) for choice in first]


def spoken(text: str) -> Words:
    """The likeliest way to say a text."""
    return tuple(word for token in text.split() for word in readings(token)[0])


def _say(piece: re.Match[str]) -> list[str]:
    if piece["word"]:
        return [piece["word"]]
    if piece["symbol"]:
        return [SYMBOLS[piece["symbol"]]]
    if piece["ordinal"]:
        return [_engine().format_number(int(piece["ordinal"]), FormatPurpose.ORDINAL).text]
    if piece["hour"]:
        hour, minute = _cardinal(piece["hour"]), piece["minute"]
        return [f"{hour} {_pair(minute)}"] if int(minute) else [hour, f"{hour} o'clock"]
    sign = "minus" if piece["minus"] else ""
    fraction = f"point {_digits(piece['fraction'])}" if piece["fraction"] else ""
    fractions = [fraction, "and a half"] if piece["fraction"] == "5" else [fraction]
    unit = CURRENCIES.get(piece["currency"], "")
    wholes = _whole(piece["number"].replace(",", ""))
    return [f"{sign} {whole} {part} {unit}" for whole in wholes for part in fractions]


def _whole(digits: str) -> list[str]:
    if len(digits) > LONGEST_CARDINAL or (len(digits) > 1 and digits[0] == "0"):
        return list(dict.fromkeys([_digits(digits), _digits(digits).replace("zero", "oh")]))
    cardinal = _cardinal(digits)
    ways = [cardinal, re.sub("^one (?=hundred|thousand)", "a ", cardinal)]
    ways.append(re.sub(r"hundred (?!thousand|million)", "hundred and ", cardinal))
    if len(digits) in (3, 4) and int(digits[-2:]):  # room 101, the year 1984
        ways.append(f"{_cardinal(digits[:-2])} {_pair(digits[-2:])}")
    return list(dict.fromkeys(ways))


def _pair(digits: str) -> str:
    return f"oh {_cardinal(digits)}" if digits[0] == "0" else _cardinal(digits)


def _digits(digits: str) -> str:
    return " ".join(map(_cardinal, digits))


def _cardinal(digits: str) -> str:
    return _engine().format_number(int(digits)).text


@cache
def _engine() -> RbnfEngine:
    return RbnfEngine.for_language("en")
