"""The add-on's folder, and the service as the Supervisor starts it."""

import asyncio
import json
import os
import re
import socket
import subprocess
import sys

import pytest
import yaml

from support.service import PATIENCE, TURNKEEPER
from support.sounds import duration, scene
from support.supervisor import TOKEN, supervisor
from support.wyoming_peers import heard, say
from turnkeeper.cli.main import main
from turnkeeper.integrations.addon.supervisor import read_options


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("addons") / "turnkeeper"
    folder.mkdir()
    (folder / "turnkeeper-0.0.1-py3-none-any.whl").touch()  # written once before
    assert main(["addon", str(folder)]) == 0
    return folder


def test_it_is_discovered_opens_no_port_and_asks_for_no_privilege(folder):
    config = yaml.safe_load((folder / "config.yaml").read_text())
    required = {"name", "version", "slug", "description", "arch"}
    assert set(config) == required | {"homeassistant", "discovery", "ports", "options", "schema"}
    assert (config["discovery"], config["homeassistant"]) == (["wyoming"], "2026.12.0")
    assert config["ports"] == {"10301/tcp": None}


def test_its_options_fit_its_schema_its_translations_and_the_service(folder, tmp_path):
    config = yaml.safe_load((folder / "config.yaml").read_text())
    texts = yaml.safe_load((folder / "translations/en.yaml").read_text())
    options, schema = config["options"], config["schema"]
    assert set(options) == set(schema) == set(texts["configuration"]) == {"upstream", "eagerness"}
    assert re.match(schema["upstream"].removeprefix("match(")[:-1], options["upstream"])
    (tmp_path / "options.json").write_text(json.dumps(options))
    assert read_options(tmp_path / "options.json") == options


def test_the_one_wheel_that_its_dockerfile_names_installs_and_runs(folder, tmp_path):
    (wheel,) = folder.glob("*.whl")
    assert f"COPY {wheel.name} " in (folder / "Dockerfile").read_text()
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--target"]
    subprocess.check_call([sys.executable, "-m", "pip", *install, tmp_path, wheel])
    program = "import turnkeeper; turnkeeper.Model(); print(turnkeeper.__file__)"
    used = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert used.startswith(str(tmp_path))


def test_a_folder_with_other_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "config.yaml").write_text("another add-on's")
    assert main(["addon", str(tmp_path)]) == 1
    assert "holds other files" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["another add-on's"]


@pytest.mark.anyio
async def test_it_takes_its_options_announces_itself_until_heard_and_serves(upstream, tmp_path):
    (options := tmp_path / "options.json").write_text(
        json.dumps({"upstream": upstream.uri, "eagerness": 0})
    )
    with supervisor(refusals=1) as (url, announcements):
        command = [*TURNKEEPER, "wyoming", "--uri", "tcp://127.0.0.1:0", "--model", "lean"]
        command += ["--options-file", options, "--supervisor", url]
        with subprocess.Popen(command, env=os.environ | {"SUPERVISOR_TOKEN": TOKEN}) as addon:
            try:
                message = await asyncio.to_thread(announcements.get, timeout=PATIENCE)
                host, _, port = message["config"]["uri"].rpartition(":")
                answer = await say(f"tcp://127.0.0.1:{port}", scene(0.3, "request", 4))
            finally:
                addon.terminate()
    assert (message["service"], host) == ("wyoming", f"tcp://{socket.gethostname()}")
    assert heard(answer) > duration(0.3, "request", 0.7)  # as only a patient one waits
    assert addon.returncode == 0


@pytest.mark.parametrize(
    "content",
    ["", "[]", "[" * 9000, '{"eagerness": "high"}', '{"eagerness": 7}', '{"uri": "tcp://a:1"}'],
    ids=range(6),
)
def test_bad_options_get_one_line(content, tmp_path, capsys):
    (options := tmp_path / "options.json").write_text(content)
    command = ["wyoming", "--uri", "tcp://127.0.0.1:0", "--options-file", str(options)]
    assert main(command) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_outside_an_add_on_the_supervisor_option_is_refused(monkeypatch, capsys):
    monkeypatch.delenv("SUPERVISOR_TOKEN", raising=False)
    with supervisor() as (url, announcements):
        assert main(["wyoming", "--supervisor", url]) == 1
    assert "SUPERVISOR_TOKEN is not set" in capsys.readouterr().err
    assert announcements.empty()
