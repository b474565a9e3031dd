"""A bundle that is not as it was exported is refused with one line."""

import copy
import io
import json
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.sounds import scene
from turnkeeper import Keeper, TurnkeeperError
from turnkeeper.models.bundle import FORMAT, MANIFEST, MAX_BYTES, Bundle, write_bundle
from turnkeeper.models.model import VOICE, Model, scorer_files
from turnkeeper.runners.replay import Replay

FILES = {"models/a.onnx": b"weights" * 20, "recogniser/b": b"words"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bundle") / "x.bundle"


@pytest.fixture(scope="module")
def good(path):
    write_bundle(path, {"name": "good"}, FILES)
    return path.read_bytes()


def repacked(path, good, changes, packing=zipfile.ZIP_DEFLATED):
    """As an archive tool would leave it."""
    with zipfile.ZipFile(io.BytesIO(good)) as old, zipfile.ZipFile(path, "w", packing) as new:
        new.comment = old.comment
        for name, content in ({n: old.read(n) for n in old.namelist()} | changes).items():
            new.writestr(name, content)
    return path


def test_the_same_contents_give_the_same_bytes(path, good):
    write_bundle(path, {"name": "good"}, dict(reversed(FILES.items())))
    assert path.read_bytes() == good and Bundle.open(path).contents() == FILES


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"models/a.onnx": b"other"}, "a.onnx was altered"),
        ({"../../outside": b""}, "not those that its manifest lists"),
        ({MANIFEST: json.dumps({"format": FORMAT, "files": {}})}, "manifest was altered"),
        ({MANIFEST: json.dumps({"format": FORMAT + 1})}, "upgrade turnkeeper"),
        ({MANIFEST: "[" * 100_000}, "not a bundle"),
    ],
    ids=["a model", "an extra file", "the manifest", "newer", "nested"],
)
def test_an_altered_bundle_says_how(path, good, changes, cause):
    with pytest.raises(TurnkeeperError, match=cause):
        Bundle.open(repacked(path, good, changes))


@pytest.mark.parametrize("name", ["../x", "/etc/x", "models/../../x", "models/.x", "run.py"])
def test_a_file_name_cannot_leave_the_bundles_folders(path, name):
    with pytest.raises(TurnkeeperError, match="a name that no bundle uses"):
        write_bundle(path, {}, {name: b""})


def test_a_bundle_past_a_limit_is_refused_unread(path, good):
    def refused(cause):
        tracemalloc.start()
        with pytest.raises(TurnkeeperError, match=cause):
            Bundle.open(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak < 2**20

    repacked(path, good, {"models/a.onnx": bytes(MAX_BYTES)})
    assert refused("128 MB at most")
    repacked(path, good, {"models/a.onnx": bytes(2**22)}, zipfile.ZIP_BZIP2)
    assert refused("packed in a way")
    repacked(path, good, {f"{n:0200}": b"" for n in range(5000)}, zipfile.ZIP_STORED)
    assert refused("too many files")
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert refused("128 MB at most")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(0, 4) | st.just(999), st.binary(max_size=4))
def test_any_damage_is_refused_or_harmless(path, good, at, cut, pasted):
    at %= len(good)
    path.write_bytes(good[:at] + pasted + good[at + cut :])
    try:
        assert Bundle.open(path).contents() == FILES
    except TurnkeeperError as error:
        assert str(error).startswith(str(path))


class Edited(Bundle):
    """The lean bundle as a faulty tool might have written it, with every hash right."""

    label = "edited"

    def __init__(self, files=()):
        lean = Bundle.open("lean")
        self.manifest, self._contents = copy.deepcopy(lean.manifest), lean.contents() | dict(files)
        self.files = tuple(self._contents)

    def read(self, name):
        return self._contents[name]


def hears_a_turn(bundle):
    with Keeper(Replay(Model(bundle, words=False))) as keeper:
        events = keeper.feed(scene(0.2, "yes", 0.5)) + keeper.finish()
    json.dumps([event.to_dict() for event in events], allow_nan=False)
    return events[-1].event == "turn_end"


ODD = [None, True, -1, 1e308, 10**400, float("nan"), float("inf"), "x", [], [[]], [[0, None]], {}]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.data())
def test_any_manifest_runs_or_is_refused_at_loading(data):
    bundle = Edited()
    del bundle.manifest["levels"]["words"]
    holder, key = bundle.manifest, data.draw(st.sampled_from(["thresholds", "levels"]))
    while isinstance(inner := holder[key], dict | list) and data.draw(st.integers(0, 5)):
        keys = list(inner) if isinstance(inner, dict) else range(min(len(inner), 3))
        holder, key = inner, data.draw(st.sampled_from(keys))
    holder[key] = data.draw(st.sampled_from(ODD))
    try:
        Model(bundle, words=False)
    except TurnkeeperError as error:
        assert "edited" in str(error)
    else:
        assert hears_a_turn(bundle)


def test_scores_that_differ_from_the_laptops_are_refused():
    bundle = Edited()
    bundle.manifest["levels"]["sound"]["checks"][0]["evidence"] += 0.1
    with pytest.raises(TurnkeeperError, match=r"where they scored .* at export"):
        Model(bundle, words=False)


@pytest.mark.parametrize("name", [VOICE, *scorer_files("sound")])
def test_the_wrong_model_in_a_place_is_refused(name):
    other = Bundle.open("lean").read(scorer_files("words")[1])
    with pytest.raises(TurnkeeperError, match="edited"):
        Model(Edited({name: other}), words=False)
