"""train, export, evaluate and explain, on people whose habits the shipped models do not know."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from distributed import LocalCluster
from scipy.signal import resample_poly

import turnkeeper
from support.sounds import SAMPLE, duration, scene, sound
from turnkeeper.cli.main import main
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.model import ENCODER, Model
from turnkeeper_export.corpus.turns import INDEX, read_corpora
from turnkeeper_export.evaluation.reports import sato
from turnkeeper_export.training.draft import Draft
from turnkeeper_export.training.pause import censored, refit
from turnkeeper_export.training.pause.cache import CachedRows
from turnkeeper_export.work import ModelName

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """They go on after a whole word, and stop on an unfinished sentence. Pitch tells them apart."""
    folder, lines = tmp_path_factory.mktemp("odd"), []
    for number in range(30):
        first, last = (
            resample_poly(sound(name), 100, 88 + number).astype(np.float32)
            for name in ("stop", "unfinished")
        )
        parts = 0.5, first, 0.7, last
        soundfile.write(folder / f"{number}.flac", scene(*parts, 2), 16_000)
        times = [duration(*parts[:count]) for count in range(1, 5)]
        turn = {"audio": f"{number}.flac", "speech": [times[:2], times[2:]], "text": SCRIPT}
        lines.append(
            turn | {"speaker": str(number), "split": "train" if number % 8 != 3 else "dev"}
        )
    (folder / INDEX).write_text("\n".join(map(json.dumps, lines)))
    return folder


def part_of(corpus, folder, count, **changes):
    shutil.copytree(corpus, folder)
    lines = (corpus / INDEX).read_text().splitlines()[:count]
    (folder / INDEX).write_text("\n".join(json.dumps(json.loads(x) | changes) for x in lines))
    return folder


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """The lean bundle from few of its rows, which refits in a moment."""
    lean = Bundle.open("lean")
    draft, rows = Draft.of(lean), refit.stored_rows(lean)
    refit.fit_levels(
        draft, rows.where(np.arange(0, len(rows), len(rows) // 400)), ["words", "sound"]
    )
    path = tmp_path_factory.mktemp("start") / "small.bundle"
    draft.export(path)
    return path


@pytest.fixture(scope="module")
def trained(corpus, small, tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "home"
    assert main(["train", str(corpus), "--from", str(small), "--out", str(run)]) == 0
    assert main(["export", str(run), "--out", f"{run}.bundle"]) == 0
    return run.with_suffix(".bundle")


def test_training_answers_unseen_speakers_sooner_and_seldom_cuts_in(corpus, small, trained, cli):
    status, out, _ = cli("evaluate", corpus, "--model", small, "--model", trained, "--json")
    figures = json.loads(out)
    assert (status, figures["turns"], Bundle.open(trained).name) == (0, {corpus.name: 4}, "home")
    before, after = (figures["turn_end_by_default"][str(name)] for name in (small, trained))
    assert after["delay"] < before["delay"] and after["cut_turns"] == 0
    cut_ins = {name: row[corpus.name]["0.3"]["value"] for name, row in figures["respond"].items()}
    assert cut_ins[str(trained)] < 0.5 < cut_ins["silence timer"]
    change = figures["change"][str(trained)]["0.3"]["value"]
    assert change == pytest.approx(cut_ins[str(trained)] - cut_ins[str(small)], abs=1e-3)
    assert cli("run", SAMPLE, "--model", trained)[0] == 0


def test_training_again_hears_nothing_twice_and_gives_the_same(
    corpus, small, trained, cli, tmp_path, monkeypatch
):
    monkeypatch.delattr(censored, "rows_of")
    assert cli("train", corpus, "--from", small, "--out", tmp_path / "home")[0] == 0
    cli("export", tmp_path / "home", "--out", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == trained.read_bytes()


def test_too_little_data_keeps_the_models_and_says_how_much_to_record(corpus, cli, tmp_path):
    status, out, _ = cli("train", part_of(corpus, tmp_path / "few", 2), "--out", tmp_path / "run")
    assert status == 0 and re.search(r"Record about \d+ more minutes", out)
    assert Draft.load(tmp_path / "run").files == Bundle.open("default").contents()


def test_people_who_never_pause_get_sooner_answers_from_the_same_models(cli, tmp_path):
    home, lines = tmp_path / "home", []
    home.mkdir()
    for number in range(30):
        name = ("request", "rest", "stop", "second_voice")[number % 4]
        said = resample_poly(sound(name), 100, 88 + number).astype(np.float32)
        soundfile.write(home / f"{number}.flac", scene(0.5, said, 2), 16_000)
        lines.append({"audio": f"{number}.flac", "speech": [[0.5, duration(0.5, said)]]})
    (home / INDEX).write_text("\n".join(map(json.dumps, lines)))
    status, out, _ = cli("train", home, "--from", "lean", "--out", tmp_path / "run")
    assert status == 0 and "only the waits" in out
    bundle = tmp_path / "home.bundle"
    assert cli("export", tmp_path / "run", "--out", bundle)[0] == 0
    assert Bundle.open(bundle).contents() == Bundle.open("lean").contents()
    figures = json.loads(cli("evaluate", home, "--model", "lean", "--model", bundle, "--json")[1])
    before, after = (figures["turn_end_by_default"][str(name)] for name in ("lean", bundle))
    assert after["delay"] < before["delay"] and after["cut_turns"] <= before["cut_turns"]


def test_a_refit_that_is_worse_is_not_taken(trained):
    """Labels that are the start's own opinion: any other model ranks them worse."""
    start = Model(trained)
    rows = refit.stored_rows(start.bundle)
    rows = rows.where(np.flatnonzero(rows.has_level("words"))[::4])
    scores = censored.evidence(rows, start)
    gap, group = np.where(scores > np.median(scores), np.inf, 0.5), np.arange(len(rows))
    draft = Draft.of(start.bundle)
    verdict, _ = refit.refit(draft, start, replace(rows, gap=gap, group=group))
    assert verdict.before < verdict.after and not verdict.refitted
    assert draft.files["models/svm-words.onnx"] == start.bundle.read("models/svm-words.onnx")


def test_stored_rows_keep_zero_and_counts_exact_whatever_they_are_stored_with(trained):
    """Or a tree would tell old rows from new by their rounding, and misroute live pauses."""
    rows = refit.stored_rows(Bundle.open(trained))
    first = rows.where(rows.columns(["last_gap"])[:, 0] == 0)
    assert len(first) > 100 and not first.columns(["pitch_end_delta"]).any()
    assert (rows.columns(["holds"]) % 1 == 0).all()


def test_a_domain_is_changed_alone_and_outlasts_training(corpus, trained, cli, tmp_path):
    menu = shutil.copy(trained, tmp_path / "menu.bundle")
    assert cli("export", menu, "--domain", "coffee")[0] == 0
    files = Bundle.open(menu).contents()
    assert files.pop("recogniser/domain.yaml") and files == Bundle.open(trained).contents()
    (tmp_path / "bad.yaml").write_text("sentences: [")
    assert cli("export", menu, "--domain", tmp_path / "bad.yaml")[0] == 1
    cli("train", part_of(corpus, tmp_path / "few", 1), "--from", menu, "--out", tmp_path / "run")
    cli("export", tmp_path / "run", "--out", menu)
    assert Model(menu).slot_names == Model("lean", domain="coffee").slot_names
    assert Model(menu).floor_judge() is None
    assert cli("export", menu, "--take-floor")[0] == 0 and Model(menu).floor_judge()


def test_models_that_disagree_with_scikit_learn_are_not_exported(trained, small, cli, tmp_path):
    run = shutil.copytree(trained.with_suffix(""), tmp_path / "run")
    (run / "models/svm-words.onnx").write_bytes(Bundle.open(small).read("models/svm-words.onnx"))
    status, _, complaint = cli("export", run, "--out", tmp_path / "x.bundle")
    assert status == 1 and "differs from scikit-learn" in complaint
    assert list(tmp_path.iterdir()) == [run]


def test_mistakes_get_one_line_before_any_work(corpus, cli, tmp_path):
    (tmp_path / "mine").write_text("")
    lost = part_of(corpus, tmp_path / "lost", 1, audio="gone.flac")
    dev = part_of(corpus, tmp_path / "dev", 1, split="dev")
    for cause, command in {
        "no turns.jsonl": ["train", tmp_path / "nowhere", "--out", tmp_path / "run"],
        "holds other files": ["train", corpus, "--out", tmp_path],
        "gone.flac: no such file": ["train", lost, "--out", tmp_path / "run"],
        'every turn is marked "dev"': ["train", dev, "--out", tmp_path / "run"],
        "no turn's end is known": ["evaluate", part_of(corpus, tmp_path / "o", 1, open_end=True)],
        "not a run folder": ["export", corpus, "--out", tmp_path / "x"],
        "no such run folder": ["export", tmp_path / "run", "--out", tmp_path / "x"],
        "--out names the bundle file": ["export", "lean", "--out", tmp_path],
        "not a bundle": ["evaluate", corpus, "--model", tmp_path / "mine"],
        "must end in .html": ["evaluate", corpus, "--report", corpus / "1.flac"],
        "noise/ and rooms/": ["evaluate", corpus, "--model", "lean", "--scenes", tmp_path],
        "cannot write": ["explain", SAMPLE, "--out", tmp_path / "nowhere/x.png"],
    }.items():
        status, _, complaint = cli(*command)
        assert (status, complaint.count("\n")) == (1, 1) and cause in complaint, complaint
    assert not (tmp_path / "run").exists()


def test_a_dask_cluster_takes_the_work(corpus, small, trained, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("turnkeeper_export.work._CHUNK", 13)
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        places = ["--cache", tmp_path / "cache", "--scheduler", cluster.scheduler_address]
        assert cli("train", corpus, "--from", small, "--out", tmp_path / "home", *places)[0] == 0
        assert cluster.scheduler.n_tasks >= 2
    cli("export", tmp_path / "home", "--out", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == trained.read_bytes()


@pytest.mark.slow
def test_the_default_bundle_refits_and_keeps_its_encoder(corpus, cli, tmp_path):
    assert "refitted" in cli("train", corpus, "--out", tmp_path / "run")[1]
    assert cli("export", tmp_path / "run", "--out", tmp_path / "x")[0] == 0
    new, old = Bundle.open(tmp_path / "x"), Bundle.open("default")
    assert new.read(ENCODER) == old.read(ENCODER) and new.digest != old.digest


def test_a_pause_that_the_device_broke_is_censored(corpus, small):
    turn = read_corpora([corpus])[0]
    broken = replace(turn, open_end=True, recorded=(0, turn.end + 0.4))
    assert censored.rows_of(ModelName(str(small)), broken).gap[-1] == pytest.approx(-0.4)
    forced = replace(broken, recorded=(0, turn.end))
    assert 0 < censored.rows_of(ModelName(str(small)), forced).gap[-1] < 1


def test_a_hasty_device_does_not_turn_its_cut_ins_into_ends():
    model = Model("lean")
    known = refit.stored_rows(model.bundle)
    rows = known.where(np.arange(0, len(known), len(known) // 2000))
    heard = replace(rows, gap=np.where(rows.gap > 0.3, np.float32(-0.3), rows.gap))
    guessed = censored.completed(heard, known, model).finished
    cut_into = (rows.gap > 0.3) & ~rows.finished
    assert abs(guessed.sum() - rows.finished.sum()) < cut_into.sum() / 2


def test_the_report_stands_alone_and_keeps_text_as_text(corpus, small, cli, tmp_path):
    for name, audio in (("noise/kitchen", scene(1)), ("noise/talk-radio", sound("long"))):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", audio, 16_000)
    (tmp_path / "rooms").mkdir()
    soundfile.write(tmp_path / "rooms/living-room.wav", [0.9, 0, 0.1], 16_000)
    more = ["--report", tmp_path / "r.html", "--scenes", tmp_path, "--tables"]
    status, out, _ = cli("evaluate", corpus, "--model", small, "--turns", 1, *more)
    page = (tmp_path / "r.html").read_text()
    assert status == 0 and "living-room" in out and "Sato's tables need" in out
    assert "<script" not in page and "&lt;script" in page and "living-room" in page
    sources = set(re.findall(r'(?:src|href)="([^;"]*)', page))
    assert sources == {"data:image/png", "data:audio/mpeg"}


def test_the_ablation_finds_the_group_that_decides():
    rows = refit.stored_rows(Bundle.open("lean"))
    rows = rows.where(rows.has_level("words"))
    rows = rows.where(np.arange(0, len(rows), len(rows) // 100))
    ends = np.arange(len(rows)) % 5 > 0
    rows.features[:] = 0
    rows.features[:, rows.names.index("parse_finished")] = ends
    found = sato.tables(replace(rows, gap=np.where(ends, np.inf, 0.5)))
    always = found["table_3"]["always take the turn"]
    assert always == pytest.approx({"accuracy": 0.8, "at_paper_share": 0.637}, abs=0.01)
    assert found["table_3"]["slots are full"]["accuracy"] == 1
    poor = [name for name, row in found["table_4"].items() if row["accuracy"] < 1]
    assert poor == ["without understanding state"] and len(found["table_4"]) == 12
    assert [len(lines) for lines in sato.as_tables(found).values()] == [4, 13]


def test_the_rules_cover_every_pause_and_the_most_used_come_first(trained, cli):
    rules = json.loads(cli("explain", "--model", trained, "--json", "--top", 999)[1])["words"]
    coverage = [rule["coverage"] for rule in rules]
    assert sum(coverage) == pytest.approx(1) and coverage == sorted(coverage, reverse=True)
    assert {rule["behaviour"] for rule in rules} == {"take the turn", "wait"}
    assert sum(rule["coverage"] * rule["error"] for rule in rules) < 0.4
    status, out, _ = cli("explain")
    assert status == 0 and "_" not in out  # every feature has a name in words


def test_explain_gives_a_reason_for_each_decision_that_run_makes(cli, tmp_path):
    status, out, _ = cli("explain", SAMPLE, "--out", tmp_path / "x.png")
    assert status == 0 and (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    events = map(json.loads, cli("run", SAMPLE, "--json")[1].splitlines())
    decided = [e for e in events if e["event"] in ("respond", "cancel", "turn_end")]
    assert decided and all(re.search(f"{e['event']}[^,]* at {e['t']:.2f} s", out) for e in decided)


def test_the_feature_cache_notices_changed_code_and_front_end(tmp_path, monkeypatch):
    def key(model):
        return CachedRows.of(model, tmp_path / "cache").front_end

    lean = Model("lean", words=False)
    keys = [key(lean), key(Model("default", words=False)), key(Model("lean"))]
    lean.bundle.manifest["voice"]["start"] += 1
    keys.append(key(lean))
    source = shutil.ignore_patterns("data", "__pycache__")
    copy = shutil.copytree(Path(turnkeeper.__file__).parent, tmp_path / "copy", ignore=source)
    monkeypatch.setattr(turnkeeper, "__file__", str(copy / "__init__.py"))
    assert key(lean) == keys[-1]
    with (copy / "features/prosody.py").open("a") as file:
        file.write("_VOICING = 0.6")
    assert len({*keys, key(lean)}) == 5
