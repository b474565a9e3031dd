"""The wake word, chat and LED examples, run as scripts."""

import asyncio
import json
import runpy
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory

from support.sounds import duration, scene, write_wav
from turnkeeper.events import Cancel, Respond, TurnEnd

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def lines_printed(name, audio, *options):
        file = write_wav(tmp_path / "scene.wav", audio)
        monkeypatch.setattr(sys, "argv", [name, str(file), *options])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return lines_printed


@pytest.mark.parametrize("pause", [0.05, 1])
def test_only_what_follows_the_wake_word_is_recognised(run, pause):
    audio = scene(0.5, "coffee", 1, "wake", pause, "request", 2.5, "stop", 2.5)
    assert run("wake_word.py", audio) == ["(listening)", "turn on the kitchen lights"]


def test_any_command_can_be_the_recogniser_and_silence_is_not_sent_to_it(run):
    audio = scene(0.5, "wake", 5.5, "wake", 0.3, "request", 2.5)
    lines = run("wake_word.py", audio, "--recogniser", "wc -c")
    assert lines[:3] == ["(listening)", "(nothing)", "(listening)"]
    assert int(lines[3]) / 32000 == pytest.approx(duration("request"), abs=0.8)


def test_the_chat_model_starts_on_respond_and_is_cancelled_on_cancel(capsys):
    converse, log = runpy.run_path(str(EXAMPLES / "chat.py"))["converse"], []

    async def answer(audio):
        log.append(f"start {audio}")
        try:
            await asyncio.sleep(60 if audio == "half" else 0)
        except asyncio.CancelledError:
            log.append(f"cancel {audio}")
            raise
        return f"answer to {audio}"

    async def events():
        half, whole = (Respond(1, 1, 0, "", {}, 0.5, audio) for audio in ("half", "whole"))
        for event in (half, Cancel(2, 1), whole, TurnEnd(3, 1, "silence", True, 0, 2, "", {})):
            log.append(event.event)
            yield event
            await asyncio.sleep(0.01)

    asyncio.run(converse(events(), answer))
    assert log == [
        "respond",
        "start half",
        "cancel",
        "cancel half",
        "respond",
        "start whole",
        "turn_end",
    ]
    assert capsys.readouterr().out == "answer to whole\n"


class ChatServer(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/audio/transcriptions"):
            reply = {"text": "hello" if b"WAVE" in body else ""}
        else:
            said = json.loads(body)["messages"][-1]["content"]
            reply = {"choices": [{"message": {"content": f"you said {said}"}}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


def test_the_chat_example_answers_each_turn_through_a_server(run, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), ChatServer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = "--url", f"http://127.0.0.1:{server.server_port}/v1", "--model", "any"
        lines = run("chat.py", scene(0.5, "request", 2.5, "question", 2.5), *options)
        server.shutdown()
    assert lines == ["you said hello"] * 2


def test_the_led_is_green_then_blue_then_off(run, monkeypatch):
    pins = MockFactory()
    monkeypatch.setattr(Device, "pin_factory", pins)
    red, green, blue = (pins.pin(number) for number in (22, 23, 24))
    lines = run("led.py", scene(0.5, "request", 2.5))
    assert [line.split()[-1] for line in lines] == ["green", "blue", "off"]
    states = [[change.state for change in pin.states] for pin in (red, green, blue)]
    assert states == [[False], [False, True, False], [False, True, False]]
