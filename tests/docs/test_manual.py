"""The manual stays true to the code."""

import re
import runpy
from pathlib import Path

import pytest

from support.sounds import scene, write_wav
from turnkeeper.models.bundle import Bundle

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = re.findall(r"```python\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.S)


@pytest.mark.parametrize("recipe", RECIPES, ids=range(len(RECIPES)))
def test_a_recipe_runs_and_prints_something(recipe, tmp_path, monkeypatch, capsys):
    write_wav(tmp_path / "talk.wav", scene(0.5, "request", 2))
    monkeypatch.chdir(tmp_path)
    exec(recipe, {})
    assert capsys.readouterr().out.strip("[]\n")


def test_bundles_carry_the_notices():
    assert Bundle.open("lean").read("models/NOTICE.md") == (ROOT / "NOTICE.md").read_bytes()


def test_the_state_diagram_is_the_tables():
    for diagram in runpy.run_path(str(ROOT / "scripts/draw.py"))["state_diagrams"]():
        assert diagram in (ROOT / "docs/architecture.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_imports_point_up_the_architectures_table():
    table = (ROOT / "docs/architecture.md").read_text().split("| folder |")[1].split("\n\n")[0]
    order = re.findall(r"`(\w+)(?:/|\.py)`", "".join(re.findall(r"\n\|(.*?)\|", table)))
    package = ROOT / "edge/turnkeeper"
    documented = package / "models/policy.py"  # nothing in the package imports it
    for path in {*package.glob("*/**/*.py"), *package.glob("[a-z]*.py")} - {documented}:
        own = order.index(path.relative_to(package).parts[0].removesuffix(".py"))
        for name in re.findall(r"from turnkeeper\.(\w+)", path.read_text()):
            assert order.index(name) <= own, f"{path} imports {name}"
