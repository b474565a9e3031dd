"""The add-on's image, built from its Dockerfile by buildah, which needs no daemon, and then run."""

import asyncio
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.container import built_root
from support.service import PATIENCE
from support.sounds import duration, scene
from support.supervisor import TOKEN, supervisor
from support.wyoming_peers import Stopwatch, heard, say
from turnkeeper.cli.main import main

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.fixture
def buildah(tmp_path):
    store = ["--root", tmp_path / "store", "--runroot", tmp_path / "run", "--storage-driver=vfs"]
    yield ["buildah", *store]
    subprocess.check_call(["rm", "-rf", tmp_path / "store"])  # a gigabyte


def test_it_builds_announces_itself_and_ends_a_request(buildah, tmp_path):
    def do(*arguments):
        return subprocess.check_output([*buildah, *arguments], text=True).strip()

    main(["addon", str(folder := tmp_path / "turnkeeper")])
    base = (folder / "Dockerfile").read_text().split("FROM ")[1].split()[0]
    do("copy", empty := do("from", "scratch"), built_root("addon"), "/")
    do("commit", "--rm", empty, base)
    # The build trusts the certificates that this machine does.
    (trust := tmp_path / "pip.conf").write_text("[global]\ncert = /run/trusted.crt\n")
    mounts = (
        f"-v={trust}:/etc/pip.conf",
        "-v=/etc/ssl/certs/ca-certificates.crt:/run/trusted.crt:ro",
    )
    do("build", "--isolation=chroot", "--pull-never", *mounts, "--tag=addon", folder)
    start = json.loads(do("inspect", "--type=image", "addon"))["OCIv1"]["config"]["Cmd"]
    container = do("from", "--pull-never", "addon")

    async def one_request(url, announcements):
        await (upstream := Stopwatch()).start()
        (data := Path(tmp_path, "data")).mkdir()
        (data / "options.json").write_text(json.dumps({"upstream": upstream.uri, "eagerness": 0.5}))
        run = [*buildah, "run", "--isolation=chroot", f"-v={data}:/data"]
        run += [f"--env=SUPERVISOR_API={url}", f"--env=SUPERVISOR_TOKEN={TOKEN}"]
        with subprocess.Popen([*run, container, *start], start_new_session=True) as addon:
            try:
                message = await asyncio.to_thread(announcements.get, timeout=PATIENCE)
                return message, await say("tcp://127.0.0.1:10301", scene(0.3, "request", 3))
            finally:
                os.killpg(addon.pid, signal.SIGTERM)

    with supervisor() as standing_in:
        message, answer = asyncio.run(one_request(*standing_in))
    assert message["config"]["uri"].endswith(":10301")
    assert 0 < heard(answer) - duration(0.3, "request") < 1.5
