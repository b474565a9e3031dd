"""Corpus files: as people save them, and at their worst."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper import TurnkeeperError
from turnkeeper_export.corpus import turns as corpus
from turnkeeper_export.corpus.turns import INDEX, read_corpora

TURNS = [
    {"audio": "audio/é.flac", "speech": [[0.5, 1], [1.5, 2]], "speaker": "Zoë", "split": "dev"},
    {"audio": "audio/b.flac", "speech": [[0.5, 1]], "slots": {"on": "no", "agent": "007"}},
]
CLEAN = "".join(json.dumps(turn, ensure_ascii=False) + "\n" for turn in TURNS)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")

    def read(text, encoding="utf-8"):
        (folder / INDEX).write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return read_corpora([folder])

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n \t\n"),
        CLEAN.rstrip(),
        CLEAN.replace('"dev"', '"Dev "'),
        "".join(json.dumps(turn) + "\n" for turn in TURNS),
    ],
    ids=["bom", "crlf", "cr", "blank lines", "no last newline", "case", "escaped accents"],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, saved):
    assert read(saved) == read(CLEAN)
    assert read(saved)[1].slots == {"on": "no", "agent": "007"}


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(read, encoding):
    with pytest.raises(TurnkeeperError, match="save it as UTF-8"):
        read(CLEAN, encoding)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"audio": "a", "speech": [[500, 2676]]}', "in seconds"),
        ('{"audio": "a", "speech": [[2, 3], [0, 1]]}', "in order"),
        ('{"audio": "a", "speech": [[0, NaN]]}', r"\[start, end\]"),
        ('{"audio": "a", "speech": [[0, 1]], "split": "test"}', '"train" or "dev"'),
        ('{"audio": "a\\u0000", "speech": [[0, 1]]}', "no file name"),
        ('{"audio": "a", "speech": [[0, 1' + "0" * 400 + "]]}", "too large"),
        ("[" * 99_000, "nested too deeply"),
        ("x" * 5_000_000, "characters at most"),
    ],
    ids=range(8),
)
def test_a_mistake_gets_its_line_and_cause(read, line, cause):
    with pytest.raises(TurnkeeperError, match=f"line 3: .*{cause}"):
        read(CLEAN + line)


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)
FIELDS = "id audio speech split speaker day recorded open_end text slots expect"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.binary()
    | st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=2).map(
        lambda changes: json.dumps(TURNS[0] | changes)
    )
)
def test_any_file_gives_usable_turns_or_one_line(read, content):
    try:
        turns = corpus.regrouped(corpus.sample(read(content), 10))
        assert all(0 < turn.end <= 600 and turn.group.encode() for turn in turns)
        corpus.check_audio(turns)
    except TurnkeeperError as error:
        assert INDEX in str(error)


def made(name, count, speakers=10):
    return [
        corpus.CorpusTurn(name, str(n), None, ((0, 1),), speaker=f"s{n % speakers}")
        for n in range(count)
    ]


def test_a_sample_spares_small_corpora_and_outlasts_growth():
    chosen = corpus.sample(made("big", 1000) + made("small", 20), 100)
    assert [len(turns) for turns in corpus.by_corpus(chosen).values()] == [80, 20]
    grown = corpus.sample(made("big", 1100) + made("small", 20), 100)
    assert len(set(chosen) & set(grown)) > 85


def test_one_speakers_turns_can_still_be_held_out():
    turns = corpus.regrouped(made("alone", 8, speakers=1) + made("many", 20))
    assert len({turn.group for turn in turns}) == 8 + 10
