import json

import pytest

from turnkeeper.board import bench
from turnkeeper.cli import bench as command
from turnkeeper.cli.main import main
from turnkeeper.runners.meter import BUDGETS, Meter


def result(model="default", cpu=0.2, **seconds):
    """As a run reports it, when each stage named took so long."""
    meter = Meter()
    for stage, taken in seconds.items():
        for each in taken if isinstance(taken, list) else [taken]:
            meter.timings[stage].add(each)
    run = {"stages": meter.summary(), "turns": 1, "cpu": cpu, "memory_mb": 100, "start_up": 1}
    return bench.judge(model, True, run)


def test_the_live_path_is_timed_on_the_sample(capsys):
    status = main(["bench", "--json", "--seconds", "6"])
    report = json.loads(capsys.readouterr().out)
    (timed,) = report["bundles"]
    assert status == (0 if report["ok"] else 1)
    assert timed["stages"].keys() == BUDGETS.keys()
    assert timed["stages"]["frame"]["count"] == 188
    assert timed["stages"]["event"]["count"] >= 3
    assert timed["turns"] >= 1
    assert min(timed["cpu"], timed["memory_mb"], timed["start_up"]) > 0
    assert "Verdict" in "".join(command.describe(report))


@pytest.mark.parametrize(
    ("timed", "settings"),
    [
        (result(frame=0.001), {"model": "default", "words": True}),
        (result(encoder=0.2), {"model": "lean", "words": True}),
        (result(words=0.2), {"model": "default", "words": False}),
        (result(words=0.2, encoder=0.2), {"model": "lean", "words": False}),
        (result("lean", frame=0.02), {"model": "lean", "words": False}),
    ],
)
def test_the_settings_drop_what_was_late(timed, settings):
    assert timed["settings"] == settings


@pytest.mark.parametrize(
    ("prompt", "late", "ok"), [(5, 1, True), (5, 2, False), (495, 5, True), (494, 6, False)]
)
def test_one_stumble_is_forgiven_and_so_is_one_in_a_hundred(prompt, late, ok):
    assert result(models=[0.001] * prompt + [0.011] * late)["ok"] == ok


def test_a_missed_budget_fails_and_the_bundle_that_kept_up_is_advised(monkeypatch, capsys):
    results = {"default": result(encoder=0.2), "lean": result("lean", cpu=0.1, frame=0.001)}
    monkeypatch.setattr(bench, "measure", lambda model, *_: results[model])
    assert main(["bench", "--compare", "lean"]) == 1
    printed = capsys.readouterr().out
    assert "default misses the budget of: encoder" in printed
    assert "lean takes 50% of the CPU" in printed
    assert 'suit this board:\n  model = "lean"' in printed


def test_a_missing_bundle_gets_one_line(capsys):
    assert main(["bench", "--model", "absent.bundle"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "absent.bundle" in line
