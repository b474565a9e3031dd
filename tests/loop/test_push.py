"""push and rollback, through a real sshd to real services."""

import json
import shlex
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnx
import onnx.parser
import pytest

from support.boards import COMMAND, wait_for
from support.service import Peer
from support.sounds import scene
from turnkeeper.board import ssh
from turnkeeper.client.client import Client
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.bundle import Bundle, write_bundle
from turnkeeper.models.model import VOICE
from turnkeeper.service.store import Store
from turnkeeper.words.language import DOMAIN, DOMAINS_FOLDER

SMALL = ("--model", "lean", "--no-words")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """`made("a")` is the lean bundle under another name, with any files replaced."""
    folder, lean = tmp_path_factory.mktemp("bundles"), Bundle.open("lean")

    def make(name, files=()):
        if not (path := folder / f"{name}.bundle").exists():
            write_bundle(path, lean.manifest | {"name": name}, lean.contents() | dict(files))
        return path

    return make


def results(outcome):
    status, out, _ = outcome
    return status, {row["host"]: row["result"] for row in json.loads(out)["hosts"]}


def still_answers(board):
    turns = board.status()["turns"]
    board.hear(scene("request", 3))
    return board.status()["turns"] == turns + 1


def remote_wrapper(monkeypatch, path, lines):
    path.write_text(f"#!/bin/sh\n{lines}\n")
    path.chmod(0o755)
    monkeypatch.setenv("TURNKEEPER_REMOTE", str(path))


def test_a_push_switches_between_turns_with_no_restart_and_can_be_undone(boards, made, cli):
    board = boards("kitchen", *SMALL)
    pid = board.status()["pid"]
    with Client(board.socket) as app, ThreadPoolExecutor() as threads:
        app.listen(timeout=600)  # a turn that stays open
        pushing = threads.submit(cli, "push", made("a"), "kitchen", "--json")
        wait_for(lambda: Store(board.state).path(Bundle.open(made("a")).digest).exists())
        time.sleep(0.5)
        assert board.bundle == "lean"
        board.hear(scene("request", 3))
        assert results(pushing.result()) == (0, {"kitchen": "switched"})
        assert next(event for event in app if event.event == "turn_end").complete
    assert still_answers(board)
    status = board.status()
    assert (status["bundle"]["name"], status["pid"], status["lost_seconds"]) == ("a", pid, 0)
    assert "a" in cli("status", "kitchen")[1].split()

    assert results(cli("push", made("a"), "kitchen", "--json")) == (0, {"kitchen": "unchanged"})
    board.restart()
    assert board.bundle == "a"
    assert results(cli("rollback", "kitchen", "--json")) == (0, {"kitchen": "rolled back"})
    assert results(cli("rollback", "kitchen", "--json")) == (0, {"kitchen": "unchanged"})
    assert board.bundle == "lean"


def test_an_unreachable_host_stops_nobody_and_rollback_spares_who_missed_the_push(
    boards, made, cli
):
    kitchen, hall = boards("kitchen", *SMALL), boards("hall", *SMALL)
    assert results(cli("push", made("a"), "away", "kitchen", "hall", "--json")) == (
        1,
        {"away": "unreachable", "kitchen": "switched", "hall": "switched"},
    )
    hall.close()
    status, table, _ = cli("push", made("b"), "kitchen", "hall")
    assert status == 1
    assert [line.split()[:3] for line in table.splitlines()] == [
        ["host", "result", "bundle"],
        ["kitchen", "switched", "b"],
        ["hall", "failed", "no"],  # ... service on
    ]
    hall.start()
    assert results(cli("rollback", "hall", "--json")) == (0, {"hall": "skipped"})
    assert results(cli("rollback", "kitchen", "hall", "--json")) == (
        0,
        {"kitchen": "rolled back", "hall": "skipped"},
    )
    assert (kitchen.bundle, hall.bundle) == ("a", "a")

    hall.close()  # a board whose service is down can still be rolled back
    assert results(cli("rollback", "hall", "--force", "--json")) == (0, {"hall": "rolled back"})
    assert Store(hall.state).active() is None


def slow_voice():
    model = onnx.load_from_string(Bundle.open("lean").read(VOICE))
    ballast = onnx.parser.parse_graph("""ballast () => (float[1,1] ballast) {
        b_shape = Constant<value = int64[2] {1800, 1800}>()
        b_seed = ReduceMean<keepdims = 0>(audio)
        b_square = Expand(b_seed, b_shape)
        b_product = MatMul(b_square, b_square)
        ballast = ReduceMean(b_product) }""")
    model.graph.node.extend(ballast.node)
    model.graph.output.extend(ballast.output)
    return model.SerializeToString()


def test_a_bad_bundle_stops_at_the_canary_which_goes_on_answering(boards, made, cli, tmp_path):
    board = boards("kitchen", *SMALL)
    for name, voice, cause in (("slow", slow_voice(), "too slow"), ("junk", b"junk", "not load")):
        status, table, _ = cli("push", made(name, {VOICE: voice}), "kitchen", "away")
        canary, other = table.splitlines()[1:]
        assert (status, cause in canary, "skipped" in other) == (1, True, True), table

    good = made("a").read_bytes()
    flipped = good[:-50_000] + bytes([good[-50_000] ^ 1]) + good[-49_999:]
    for content in (good[: len(good) // 2], flipped):  # damaged on the way
        answer = ssh.ask("kitchen", ["bundle", "use", "-", "--json"], content)
        assert isinstance(answer, TurnkeeperError) and "bundle" in str(answer)
    (tmp_path / "cut").write_bytes(flipped)
    assert cli("push", tmp_path / "cut", "kitchen")[:2] == (1, "")
    assert board.bundle == "lean" and still_answers(board)
    assert not list(board.state.rglob("*.bundle*"))


def test_a_bundle_that_the_service_refuses_is_rolled_back(boards, made, cli):
    menu = {f"recogniser/{DOMAIN}": (DOMAINS_FOLDER / "coffee.yaml").read_bytes()}
    board = boards("kiosk", "--model", made("menu", menu), "--expect", "size")
    status, table, _ = cli("push", made("a"), "kiosk", "--force")
    assert status == 1 and "cannot expect 'size'" in table and "the board keeps menu" in table
    assert Store(board.state).active() is None and board.bundle == "menu"


def test_a_mistake_in_the_settings_stops_no_push_and_no_rollback(boards, made, cli, tmp_path):
    (settings := tmp_path / "settings.toml").write_text('model = "lean"')
    board = boards("kitchen", "--no-words", "--settings", settings)
    settings.write_text("no_such_key = 1")
    assert cli("push", made("a"), "kitchen")[0] == 0
    settings.write_text('model = "laen"')  # which the pushed bundle hides until a rollback
    assert cli("serve", "--reload", "--socket", board.socket)[0] == 1
    board.restart()
    assert board.bundle == "a" and "LAST GOOD SETTINGS: laen" in cli("status", "kitchen")[1]
    assert results(cli("rollback", "kitchen", "--json")) == (0, {"kitchen": "rolled back"})
    assert board.bundle == "lean" and still_answers(board)


def test_a_bundle_with_an_unknown_feature_is_refused_by_that_features_name(cli, tmp_path):
    lean = Bundle.open("lean")
    lean.manifest["levels"]["sound"]["features"][0] = "eyebrows"
    write_bundle(path := tmp_path / "later.bundle", lean.manifest, lean.contents())
    status, _, complaint = cli("run", "--sample", "--no-words", "--model", path)
    assert (status, complaint.count("\n")) == (1, 1)
    assert "later.bundle: its sound models take the feature 'eyebrows'" in complaint


def test_dropping_a_domain_needs_force(boards, made, cli):
    menu = {f"recogniser/{DOMAIN}": (DOMAINS_FOLDER / "coffee.yaml").read_bytes()}
    board = boards("kiosk", "--model", made("menu", menu))
    status, table, _ = cli("push", made("a"), "kiosk")
    assert (status, board.bundle) == (1, "menu") and "drop the board's domain" in table
    assert cli("push", made("a"), "kiosk", "--force")[0] == 0
    assert board.bundle == "a"


def test_two_pushes_at_once_take_turns(boards, made):
    board = boards("kitchen", *SMALL)
    commands = [[COMMAND, "push", made(name), "kitchen"] for name in "ab"]
    assert [push.wait() for push in list(map(subprocess.Popen, commands))] == [0, 0]
    history = Store(board.state).history()
    assert {history.current, history.previous} == {Bundle.open(made(n)).digest for n in "ab"}
    assert board.status()["bundle"]["digest"] == history.current and still_answers(board)


@pytest.mark.slow
def test_a_push_killed_at_any_step_leaves_a_good_model(boards, made, cli, monkeypatch, tmp_path):
    """The board's side dies just before its first, second, ... write, rename or request."""
    board = boards("kitchen", *SMALL)
    assert cli("push", made("a"), "kitchen")[0] == 0
    program = """if True:
        import os, sys
        from turnkeeper.client.link import Link
        from turnkeeper.cli.main import main
        left = int(sys.argv.pop(1))
        def dying(step):
            def call(*arguments):
                global left
                if (left := left - 1) < 0:
                    os.kill(os.getpid(), 9)
                return step(*arguments)
            return call
        os.fsync, os.replace = dying(os.fsync), dying(os.replace)
        Link.send = dying(Link.send)
        sys.exit(main())"""
    store, after_restart = Store(board.state), []
    while "b" not in after_restart:
        line = shlex.join([sys.executable, "-c", program, str(len(after_restart))])
        remote_wrapper(monkeypatch, tmp_path / "dying", f'exec {line} "$@"')
        assert cli("push", made("b"), "kitchen")[0] == 1
        after_restart.append(Bundle.open(store.active()).name)
        wait_for(lambda: board.bundle == after_restart[-1])
        assert still_answers(board)
    assert len(after_restart) >= 9 and set(after_restart[:-1]) == {"a"}
    monkeypatch.setenv("TURNKEEPER_REMOTE", str(COMMAND))
    assert cli("rollback", "kitchen")[0] == 0
    assert board.bundle == "a"


def stopping_before_the_commit(board, bundle):
    """`bundle use`, frozen while the service runs the new bundle and the history the old."""
    program = """if True:
        import os, signal, sys
        from turnkeeper.cli.main import main
        from turnkeeper.service.store import Store
        def commit(store, history, real=Store.commit):
            if history.current != store.history().current:
                os.kill(os.getpid(), signal.SIGSTOP)
            real(store, history)
        Store.commit = commit
        sys.exit(main())"""
    arguments = ["bundle", "use", bundle, "--socket", board.socket]
    use = subprocess.Popen([sys.executable, "-c", program, *arguments])
    wait_for(lambda: ") T " in Path(f"/proc/{use.pid}/stat").read_text())
    return use


@pytest.mark.parametrize("at_once", [False, True])
def test_a_push_killed_in_its_trial_is_taken_back_and_rollback_spares_the_good_bundle(
    at_once, boards, made, cli
):
    board = boards("kitchen", *SMALL)
    assert cli("push", made("a"), "kitchen")[0] == 0
    with stopping_before_the_commit(board, made("b")) as use:
        assert board.bundle == "b"
        use.kill()
    wait_for(lambda: at_once or board.bundle == "a")
    assert "a (" in cli("bundle", "undo", "--socket", board.socket)[1]
    assert still_answers(board)
    board.restart()
    assert board.bundle == "a"
    assert results(cli("rollback", "kitchen", "--json")) == (0, {"kitchen": "rolled back"})
    assert board.bundle == "lean"


@pytest.mark.slow
def test_a_push_that_freezes_in_its_trial_is_taken_back_and_may_still_finish(boards, made):
    board = boards("kitchen", *SMALL)
    with stopping_before_the_commit(board, made("a")) as use:
        try:
            wait_for(lambda: board.bundle == "lean")
        finally:
            use.send_signal(signal.SIGCONT)
    assert (use.returncode, board.bundle) == (0, "a")


def test_a_trial_whose_client_leaves_during_a_turn_never_runs_and_holds_nothing_up(boards, made):
    board, digest = boards("kitchen", *SMALL), Bundle.open(made("a")).digest
    (store := Store(board.state)).folder.mkdir()
    store.path(digest).write_bytes(made("a").read_bytes())
    leaving, staying = Peer(board.socket), Peer(board.socket)
    leaving.ask("listen", timeout=600)
    leaving.send("trial", bundle=digest)
    leaving.close()
    time.sleep(0.2)
    status = staying.ask("trial")
    staying.close()
    assert (status["state"], status["bundle"]["name"]) == ("waiting", "lean")


def test_an_upload_that_does_not_fit_leaves_nothing(boards, made, cli, monkeypatch, tmp_path):
    board = boards("kitchen", *SMALL)
    remote_wrapper(monkeypatch, tmp_path / "cramped", f'ulimit -f 100; exec {COMMAND} "$@"')
    assert results(cli("push", made("a"), "kitchen", "--json")) == (1, {"kitchen": "failed"})
    assert board.bundle == "lean" and still_answers(board)
    assert not list(board.state.rglob("*.bundle*"))


@pytest.mark.slow
def test_a_full_disk_leaves_a_good_model(boards, made, cli):
    """With no room for the bundle, and then none for the history."""
    board = boards("kitchen", *SMALL)
    folder = Store(board.state).folder
    folder.mkdir()
    pages = -(-made("a").stat().st_size // 4096)
    for size in (pages - 1, pages, pages + 1):
        if subprocess.run(
            ["mount", "-t", "tmpfs", f"-osize={size * 4096}", "x", folder]
        ).returncode:
            pytest.skip("needs the right to mount")
        try:
            status, table, _ = cli("push", made("a"), "kitchen")
            assert status == 1 and "No space left" in table
            assert board.bundle == "lean" and still_answers(board)
            assert not list(folder.glob("*.bundle*"))
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.mark.parametrize("host", ["-V", "two words", "", "a\nb"])
def test_a_host_name_is_never_an_option(host):
    with pytest.raises(TurnkeeperError, match="not a host name"):
        ssh.command(host, ["status"])


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"\xff", b'{"current": "../x"}', b'{"current": 1}']
)
def test_a_damaged_history_means_the_settings_model(tmp_path, content):
    store = Store(tmp_path)
    store.folder.mkdir()
    (store.folder / "history.json").write_bytes(content)
    assert store.active() is None


def test_a_bundle_of_the_first_format_can_be_pushed(boards, cli):
    board = boards("kitchen", *SMALL)
    old = Path(__file__).parents[1] / "stored/format-1/lean.bundle"
    assert cli("push", old, "kitchen")[0] == 0
    assert board.status()["bundle"]["digest"] == Bundle.open(old).digest and still_answers(board)
