import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from turnkeeper.cli.main import main
from turnkeeper.dialogue.policy import Policy
from turnkeeper.dialogue.state import SYSTEM
from turnkeeper.errors import TurnkeeperError
from turnkeeper_export.bidding import experiment, paper, qtable, users
from turnkeeper_export.bidding.assumptions import CHOICES, Assumptions
from turnkeeper_export.bidding.menu import read_menu

BRIEF = ["--policies", "1", "--epochs", "50"]


def simulate(capsys, *arguments):
    assert main(["simulate", *map(str, arguments)]) == 0
    return capsys.readouterr().out


def test_learning_reproduces_table_3(capsys):
    result = json.loads(simulate(capsys, "--json", "--policies", 1, "--epochs", 2000))
    for regime, theirs in paper.COST.items():
        for kind, expected in zip(users.USERS, theirs, strict=True):
            if (regime, kind) == ("KR", "intermediate"):
                expected = 6.0  # listing every slot first beats the paper's policy
            assert result["cost"][regime][kind] == pytest.approx(expected, rel=0.05)
            assert result["failures"][regime][kind] < 0.002
    assert sorted(paper.COST, key=lambda r: result["cost"][r]["combined"]) == ["IDTB", "KR", "SU"]
    assert result["bid_shares"]["initial"][0] == 0  # it filters users with a moderate bid


def test_the_cost_falls_with_training():
    _, curve = experiment.train(experiment.Plan(epochs=2000), ("IDTB", "combined"), 0)
    assert curve[100] > 2 * curve[200_000]


def test_single_utterance_alternates_and_bye_is_free():
    plan = experiment.Plan(policies=1, epochs=500, regimes=["SU"], users=["novice"])
    log = experiment.run(plan)["SU", "novice"][0].log
    for number in range(50):
        speakers = log.utterances["speaker"][log.utterances["dialogue"] == number]
        assert speakers[0] == SYSTEM and np.diff(speakers).all()
        assert log.costs[number] == len(speakers) - 1


def test_one_update_follows_the_papers_equation():
    table = qtable.new_table(1, initial_cost=2.0)
    table["visits"][0, 0] = 3
    table["costs"][1, :2] = 7, 9
    steps = [(0, 0b1, 0, 0), (1, 0b11, 1, 1), (qtable.END, 0, 0, 26)]
    qtable.update(table, np.array(steps, qtable.DECISION))
    assert table["costs"][1, 1] == 25
    assert table["costs"][0, 0] == 2 + (1 + 7 - 2) / np.sqrt(4)


@pytest.mark.parametrize(
    ("kind", "adequate", "strong_if_so", "weak_if_not"),
    [
        (users.NOVICE, 0.1, 0.1, 0.8),
        (users.INTERMEDIATE, 0.5, 0.5, 0.5),
        (users.EXPERT, 0.9, 0.7, 0.7),
    ],
)
def test_users_know_and_believe_as_in_the_paper(kind, adequate, strong_if_so, weak_if_not):
    user = np.empty(20_000, users.WISH)
    users.draw_user(user, kind, np.random.default_rng(0))
    right, belief = user["available"], user["belief"]
    measured = right.mean(), np.mean(belief[right] == 0), np.mean(belief[~right] == 2)
    assert measured == pytest.approx((adequate, strong_if_so, weak_if_not), abs=0.03)


def test_a_seed_fixes_each_cell_whatever_else_is_run(capsys):
    def cost(*arguments):
        return json.loads(simulate(capsys, "--json", *BRIEF, *arguments))["cost"]["KR"]["expert"]

    alone = ["--regime", "kr", "--users", "expert"]
    assert cost() == cost(*alone) != cost(*alone, "--seed", 1)


def test_the_report_and_the_plot(capsys, tmp_path):
    text = simulate(capsys, *BRIEF, "--users", "combined", "--plot", tmp_path / "curves.svg")
    for part in ("Table 3", "(5.52)", "Table 4", "(49.5)", "Table 5", "§6.1", "S: ", *CHOICES):
        assert part in text
    assert "training dialogues" in (tmp_path / "curves.svg").read_text()


def test_every_assumption_is_varied_and_has_an_effect(capsys):
    result = json.loads(simulate(capsys, "--json", *BRIEF, "--users", "expert", "--sensitivity"))
    assert {row["assumption"] for row in result["sensitivity"]} == set(Assumptions._fields)
    for row in result["sensitivity"]:
        assert all(costs != result["cost"][regime] for regime, costs in row["cost"].items())


def test_a_menu_as_notepad_saves_it_becomes_a_policy(capsys, tmp_path):
    menu, out = tmp_path / "menu.yaml", tmp_path / "policy.onnx"
    menu.write_bytes("\ufeffon: [yes, no]\r\n\r\nthé:\r\n  - 007\r\n  - '{x}'\r\n".encode())
    text = simulate(capsys, "--menu", menu, "--epochs", 300, "--users", "novice", "--out", out)
    assert "for thé we have 007, {x}" in text and "(7.61)" not in text
    assert Policy.open(out).menu == {"on": ["yes", "no"], "thé": ["007", "{x}"]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"- a", "name: value"),
        (b"".join(b"s%d: [a]\n" % n for n in range(7)), "1 to 6 slots"),
        (b"drink: []", "list of fillers"),
        (b"drink: [a]\ndrink: [b]", "twice"),
        (b"drink: &a [*a]", "expected text"),
        (b"drink: [cola", "expected"),
        (b"drink: [th\xe9]", "UTF-8"),
        (b"#" * 2**21, "at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_menu_gets_one_line(capsys, tmp_path, content, cause):
    (tmp_path / "menu.yaml").write_bytes(content)
    assert main(["simulate", "--menu", str(tmp_path / "menu.yaml")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "menu.yaml" in line and cause in line


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.text("ab:[]{},-?&*!|'\"#<\n \t\0é", max_size=30))
def test_any_text_is_a_menu_or_is_refused(tmp_path, text):
    (tmp_path / "menu.yaml").write_text(text, encoding="utf-8")
    try:
        menu = read_menu(tmp_path / "menu.yaml")
    except TurnkeeperError:
        return
    assert all(isinstance(filler, str) for fillers in menu.values() for filler in fillers)


@pytest.mark.parametrize(
    "arguments", ["--plot curves.doc", "--out no/such/policy.onnx", "--out p.onnx --regime KR"]
)
def test_a_hopeless_output_is_refused_before_training(capsys, monkeypatch, arguments):
    monkeypatch.delattr(experiment, "run")
    assert main(["simulate", *arguments.split()]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1
