"""Writes a small corpus of hesitant requests to a chat assistant, spoken by Piper.

    python benchmarks/hesitant.py FOLDER

It needs piper-tts and huggingface-hub. The splits share no sentence and no voice, and no model was
trained on the voices of `dev`. Piper draws new noise at each run, so figures move a little.
"""

import json
import random
import sys
from pathlib import Path

import numpy as np
import soundfile

from turnkeeper.units import RATE
from turnkeeper_export.corpus.turns import INDEX
from turnkeeper_export.synthetic.piper import speak

VOICES = {"train": ("ljspeech", "john"), "dev": ("norman", "kristin")}
HOLD_SECONDS = 0.4, 1.2
# A bar is a hold. Lines take turns: one for `train`, and one for `dev`.
TURNS = """
I was thinking about, um | maybe going to Portugal in the spring.
Can you help me write a letter to | my landlord about the heating?
So the thing is | my laptop keeps freezing and | I don't know why.
I need a recipe for, uh | something with lentils in it.
What's the best way to | get a red wine stain out of a carpet?
My sister is visiting next week, and | I'd like to take her somewhere nice.
I'd like to change my booking, because | my flight was moved to Thursday.
Could you explain, like | how a mortgage actually works?
Well | I suppose I could try the cheaper plan first.
I've been having trouble with | falling asleep lately.
Tell me about the | the one with the big red bridge.
It started on Monday, I think, or | no, it was Tuesday evening.
I want to learn the guitar, but | I only have twenty minutes a day.
Okay, so | what happens if I miss a payment?
Remind me to call, um | the dentist tomorrow morning.
How long does it take to | drive from here to the coast?
We ordered two chairs and | only one of them arrived.
I'm looking for a present for my | nephew, who is turning nine.
Let me think | probably the blue one.
Is there a way to, you know | make the text a bit bigger?
The meeting is on, uh | the fourteenth of March.
I tried restarting it, and then | the screen just went black.
Do you know if | the library is open on Sundays?
Hmm, I guess | I'd rather stay at home tonight.
My question is about | the charge on my last bill.
Can you give me three ideas for, um | a rainy weekend with the kids?
I don't really mind where we go, as long as | it's not too expensive.
Actually, I wanted to ask | whether you deliver to the islands.
It's a small dog, and she's | about four years old.
Which one is better if I | mostly use it for photos?
Please send it to | my work address instead.
I read somewhere that, uh | coffee is good for you, is that true?
So I went to the shop and | they told me to | call this number.
Yeah, I mean | that sounds fine to me.
What should I wear to a | wedding on the beach?
I have an interview on Friday, so | can we practise some questions?
Um, could you | say that again more slowly?
The problem with the old one was | the battery never lasted.
I'd like a table for, uh | six people at about eight.
We're moving house in June, and I need | a list of things to do.
""".strip().splitlines()


def assemble(pieces, rng):
    audio, speech = np.zeros(RATE // 2), []
    for piece in pieces:
        first, last = np.flatnonzero(abs(piece) > 0.02 * abs(piece).max())[[0, -1]]
        speech.append([round((len(audio) + edge) / RATE, 3) for edge in (0, last - first)])
        pause = 2 if piece is pieces[-1] else rng.uniform(*HOLD_SECONDS)
        audio = np.concatenate([audio, 0.4 * piece[first:last], np.zeros(round(pause * RATE))])
    return audio + np.random.default_rng(len(audio)).normal(0, 5e-4, len(audio)), speech


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    rng, entries = random.Random(0), []
    for offset, (split, voices) in enumerate(VOICES.items()):
        for voice in voices * 2:
            scripts = [line.split(" | ") for line in TURNS[offset::2]]
            # With no comma, Piper lets a piece fall as at a full stop: only its words hang.
            lines = [
                piece + ("" if piece is script[-1] else rng.choice(["", ","]))
                for script in scripts
                for piece in script
            ]
            spoken = iter(speak(f"en_US/{voice}/medium/en_US-{voice}-medium", lines))
            for script in scripts:
                audio, speech = assemble([next(spoken) for _ in script], rng)
                soundfile.write(folder / (name := f"{len(entries):03}.flac"), audio, RATE)
                text = " | ".join(script)
                entries.append({"audio": name, "split": split, "speech": speech, "text": text})
    (folder / INDEX).write_text("".join(json.dumps(entry) + "\n" for entry in entries))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
