"""Domain files as people write and save them."""

import json
import re
from pathlib import Path

import hassil
import pytest
import yaml
from hassil.sample import sample_expression
from hypothesis import given, settings
from hypothesis import strategies as st

from support.sounds import sound
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.errors import TurnkeeperError
from turnkeeper.words.domain.network import domain_network
from turnkeeper.words.domain.reader import BUILT_IN, read_domain
from turnkeeper.words.domain.spoken import readings
from turnkeeper.words.heard import Parse, Speech
from turnkeeper.words.language import DOMAINS_FOLDER, Language, general_files
from turnkeeper.words.recogniser import Recogniser

MENU = """\
sentences:
  - "I'd like a {dish}, please!"
  - "switch it {state}"
  - "agent {code}"
lists:
  dish: [Crème Brûlée, jalapeño]
  state: [on, off, no, null]
  code: [007, 1.50, 12:30]
"""
HOME_ASSISTANT = """\
language: "en"
intents:
  SetVolume:
    data:
      - sentences:
          - "(set|change) {media_player} volume to {volume}"
        slots:
          domain: media_player
        requires_context:
          area:
            slot: true
        response: default
  AddItem:
    data:
      - sentences: ["add {item} to <the_list>"]
  HassTurnOn:
    data:
      - sentences: ["engage <name>"]
lists:
  media_player:
    values:
      - in: "living room [speaker]"
        out: "media_player.living_room"
  volume:
    range: {type: percentage, from: 0, to: 100}
  item:
    wildcard: true
expansion_rules:
  the_list: "[the|my] shopping list"
skip_words: ["please"]
responses:
  intents:
    SetVolume:
      default: "Done"
"""


def outcome(heard):
    return heard.slots, heard.parse


def network(source):
    domain = read_domain(source.encode(), "my.yaml")
    return domain_network(domain.grammar, domain.pronunciations, answers=True)


@pytest.mark.parametrize(
    "saved",
    [
        MENU.encode(),
        MENU.encode("utf-8-sig"),
        MENU.replace("\n", "\r\n").encode("utf-8-sig"),
        f"\n\n---\n{MENU}".replace("\n", "  \n\n").encode(),
        MENU.replace("'", "\u2019").encode(),
    ],
    ids=["plain", "mark", "notepad", "blank lines", "curly"],
)
def test_values_stay_as_written_however_the_file_is_saved(reader, saved):
    read = reader(saved)
    assert outcome(read("i'd like a creme brulee please")) == (
        {"dish": "Crème Brûlée"},
        Parse.FINISHED,
    )
    for state in ("on", "off", "no", "null"):
        assert read(f"switch it {state}").slots == {"state": state}
    assert read("agent zero zero seven").slots == read("agent oh oh seven").slots == {"code": "007"}
    assert read("agent one point five zero").slots == {"code": "1.50"}
    assert read("agent twelve thirty").slots == {"code": "12:30"}


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("21st", "twenty first"),
        ("101", "a hundred one"),
        ("101", "one oh one"),
        ("2.5", "two and a half"),
        ("$1,000", "one thousand dollars"),
        ("50%", "fifty percent"),
        ("-5°", "minus five degrees"),
        ("R2-D2", "r two d two"),
        ("7:00", "seven o'clock"),
    ],
)
def test_numbers_and_signs_are_said(written, said):
    assert tuple(said.split()) in readings(written)


def test_a_home_assistant_file_loads_as_it_is(reader):
    read = reader(HOME_ASSISTANT)
    assert read("please set living room volume to forty five").slots == {
        "domain": "media_player",
        "media_player": "media_player.living_room",
        "volume": "45",
    }
    assert read("add green tea to my shopping list").slots == {"item": "green tea"}
    assert read("engage the desk lamp").slots["name"].endswith("desk lamp")


def test_home_assistants_own_lists_rules_and_skip_words_are_there(reader):
    read = reader("intents: {Paint: {data: [sentences: ['<turn> <area> <light> {color}']]}}")
    assert read("could you switch our den lamps red").slots == {"area": "den", "color": "red"}


def test_every_built_in_list_and_rule_compiles():
    built_in = yaml.safe_load(BUILT_IN.read_text())
    parts = [f"<{rule}>" for rule in built_in["expansion_rules"]]
    parts += [f"{{{name}}}" for name in built_in["lists"]]
    source = json.dumps({"sentences": [f"go {part}" for part in parts]})
    assert set(built_in["lists"]) <= set(read_domain(source.encode(), "").grammar.slot_names())


def test_merges_and_values_that_are_lists_or_mappings_load(reader):
    read = reader("""
    x-shared: &shared {slots: {domain: light, target: {area: den}}, response: done}
    intents:
      Paint:
        data:
          - <<: *shared
            sentences: ["paint it {rgb}"]
          - <<: [*shared]
            sentences: ["wash it"]
            slots: {domain: tap}
    lists:
      rgb: {values: [{in: red, out: [255, 0, 0]}]}
    """)
    target = '{"area": "den"}'
    assert read("paint it red").slots == {"domain": "light", "target": target, "rgb": "255,0,0"}
    assert read("wash it").slots == {"domain": "tap"}


def test_a_word_gets_a_pronunciation_that_the_file_may_override():
    source = """
    sentences: ["latte flurbington XKCD gyro açaí"]
    pronunciations: {gyro: [Y IY1 R OW0, hero], açaí: ah sigh ee}
    """
    sounds = read_domain(source.encode(), "my.yaml").pronunciations
    assert sounds["latte"] == ["L AA T EY"]
    assert sounds["flurbington"] == ["F L ER B IH NG T AH N"]
    assert sounds["xkcd"] == ["EH K S K EY S IY D IY"]
    assert sounds["gyro"] == ["Y IY R OW", "HH IH R OW"]
    assert sounds["acai"] == ["AA S AY IY"]


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("", 1, "empty"),
        ("- a list", 1, "name: value"),
        ("\nsentence: [hi]", 2, "did you mean 'sentences'"),
        ("sentences:\n  - hi\n  - a {drnk}\nlists: {drink: [tea]}", 3, "did you mean 'drink'"),
        ("sentences:\n  - get <thing>", 2, "not in expansion_rules"),
        ("sentences:\n  - get (tea|coffee", 2, "unmatched"),
        ("sentences:\n  - [please] get tea", 2, "needs quotes"),
        ("sentences:\n  - {drink}", 2, "needs quotes"),
        ("intents: {A: {data: [sentences: hi]}}\nlist: {}", 2, "did you mean 'lists'"),
        ("sentences:\n\t- hi", 2, "bad YAML"),
        ("sentences: [hi]\nrequired: [size]", 2, "no sentence fills 'size'"),
        ("sentences: [hi]\nsentences: [ho]", 2, "twice"),
        ("sentences: [<a>]\nexpansion_rules:\n  a: go <a>", 3, "refers to itself"),
        ("sentences: ['a {x}']\nlists:\n  x: []", 3, "empty"),
        ("sentences: ['a {x}']\nlists:\n  x: {range: {from: 1, to: 999999}}", 3, "at most"),
        ("sentences: [hi]\nlanguage: de", 2, "only English"),
        ("sentences: [hi]\nstrictness: 7", 2, "from 0 to 1"),
        ("sentences: [hi]\ntake_floor: maybe", 2, "true or false"),
        ("sentences: [hi]\npronunciations: {hi: HH QQ}", 2, "'QQ' is not a phone"),
        ("sentences:\n  - 寿司", 2, "add it to pronunciations"),
        ("sentences:\n  - café".encode("cp1252"), 2, "UTF-8"),
        ("sentences: [hi]".encode("utf-16"), 1, "UTF-8"),
    ],
)
def test_a_mistake_gets_its_file_line_and_cause(reader, source, line, cause):
    with pytest.raises(TurnkeeperError, match=rf"^my\.yaml:{line}: .*{re.escape(cause)}"):
        reader(source)


def test_a_template_of_countless_sentences_is_never_expanded(reader):
    source = json.dumps({"sentences": ["(red|green|blue) " * 60 + "{0..9:n}"]})
    assert outcome(reader(source)("red blue " * 30 + "seven")) == ({"n": "7"}, Parse.FINISHED)
    assert network(source)


def _doubling(first, double):
    return first + "".join(double.format(n=n + 1, before=n) for n in range(40))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("sentences: ['(" + ";".join("abcdefghijklmnopqrstuvwxyz") + ")']", "too large"),
        (
            _doubling(
                "sentences: [<r40>]\nexpansion_rules:\n  r0: go\n",
                "  r{n}: <r{before}> <r{before}>\n",
            ),
            "too large",
        ),
        (_doubling("a0: &a0 [x]\n", "a{n}: &a{n} [*a{before}, *a{before}]\n"), "aliases"),
        ("sentences: " + "[" * 2000, "nested too deeply"),
        ("#" * 3_000_000, "at most"),
        ("lists: &a {<<: *a}", "alias of itself"),
        (
            "sentences: ['{a} {b}']\nlists: {a: &r {range: {from: 0, to: 9999}}, b: {<<: *r}}",
            "too large",
        ),
        (json.dumps({"sentences": ["hi"], "skip_words": [f"w{n}" for n in range(300)]}), "skip"),
    ],
    ids=["orders", "rules", "aliases", "nesting", "bytes", "loop", "nodes", "skips"],
)
def test_past_a_limit_it_is_refused(reader, source, cause):
    with pytest.raises(TurnkeeperError, match=cause):
        reader(source)


def test_the_examples_in_the_manual_load(reader):
    page = (Path(__file__).parents[2] / "docs/domains.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    parsers = [reader(example) for example in examples]
    assert parsers[0]("can i get two large margheritas with olives").slots == {
        "count": "2",
        "size": "large",
        "pizza": "margherita",
        "topping": "olives",
    }


templates = st.recursive(
    st.sampled_from(["red", "green", "blue", "light[s]", "(dim|bright)er"]),
    lambda inner: st.one_of(
        st.builds("{} {}".format, inner, inner),
        st.builds("[{}]".format, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("({};{})".format, inner, inner),
    ),
    max_leaves=5,
)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(templates, st.lists(st.sampled_from(["red", "green", "blue", "lights"]), max_size=3))
def test_the_whole_sentences_are_those_that_hassil_expands(reader, template, other):
    template = f"go {template} now"
    read = reader(json.dumps({"sentences": [template]}))
    expanded = sample_expression(hassil.parse_sentence(template).expression)
    sentences = {" ".join(sentence.split()) for sentence in expanded}
    for sentence in sentences:
        assert read(sentence).parse is Parse.FINISHED
    other = " ".join(["go", *other, "now"])
    assert (read(other).parse is Parse.FINISHED) == (other in sentences)


SEEDS = [MENU, HOME_ASSISTANT, (DOMAINS_FOLDER / "coffee.yaml").read_text()]
JUNK = st.sampled_from([*"[](){}<>|;:,'\"\\\n\t #&*!-.0é寿\0", "", "..", "&a ", "*a", "!!binary "])
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), JUNK), min_size=1, max_size=3)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.sampled_from(SEEDS), edits)
def test_a_mangled_file_loads_or_gets_one_line(source, edits):
    for share, cut, junk in edits:
        at = int(share * len(source))
        source = source[:at] + junk + source[at + cut :]
    with pytest.MonkeyPatch.context() as patch:  # the dictionary is slow to read, and never mangled
        patch.setattr("turnkeeper.words.domain.pronounce.known_pronunciations", lambda words: {})
        try:
            network(source)
        except TurnkeeperError as error:
            assert re.fullmatch(r"my\.yaml:.+", str(error))


@pytest.mark.parametrize(
    "source",
    [
        "sentences: ['[hello]']",
        "sentences: ['{x}']\nlists: {x: {wildcard: true}}",
        "sentences: [um sil unk]\nskip_words: [um, sil]",
        f"sentences: [寿司 {'ab' * 50}]\npronunciations: {{寿司: sushi}}",
    ],
)
def test_an_odd_domain_does_not_upset_the_recogniser(source):
    language = Language.load(general_files() | {"domain.yaml": source.encode()})
    assert Recogniser(language).hear(Speech(to_pcm16(sound("question")), first=True)).words
