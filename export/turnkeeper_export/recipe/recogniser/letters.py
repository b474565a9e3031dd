"""Learn letter-to-sound rules from the CMU dictionary."""

import gzip
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from turnkeeper.words.dictionary import entries
from turnkeeper.words.letters import RULES_FILE, WINDOWS, contexts, sound_out
from turnkeeper_export.recipe.build import Build, Made

Entry = tuple[str, list[str]]  # a word and its phones
UNSEEN = (6.0, 12.0, 16.0)  # cost in nats of a letter that makes 0, 1 or 2 phones in a new way
HELD_OUT = 50  # one word in so many measures the rules


def align(word: str, phones: list[str], costs: Mapping[tuple[str, str], float]) -> list[str]:
    """The cheapest way to give each letter 0, 1 or 2 phones; empty if there is none."""
    best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
    for index, letter in enumerate(word):
        following: dict[int, tuple[float, list[str]]] = {}
        needed = len(phones) - 2 * (len(word) - index - 1)
        for used, (so_far, sounds) in best.items():
            for end in range(max(used, needed), min(used + 2, len(phones)) + 1):
                sound = " ".join(phones[used:end])
                cost = so_far + costs.get((letter, sound), UNSEEN[end - used])
                if end not in following or cost < following[end][0] - 1e-9:
                    following[end] = cost, [*sounds, sound]
        best = following
    return best[len(phones)][1] if len(phones) in best else []


def _costs(aligned: Sequence[Entry]) -> dict[tuple[str, str], float]:
    pairs = Counter(pair for word, sounds in aligned for pair in zip(word, sounds, strict=False))
    letters = Counter(letter for word, _ in aligned for letter in word)
    return {pair: math.log(letters[pair[0]] / count) for pair, count in pairs.items()}


def learn(words: Sequence[Entry]) -> dict[str, str]:
    """Align letters with phones, then keep each window that corrects the narrower ones."""
    costs = _costs([(word, phones) for word, phones in words if len(word) == len(phones)])
    for sample in (words[::10], words[::10]):
        costs = _costs([(word, align(word, phones, costs)) for word, phones in sample])
    letters = [
        (tuple(contexts(word, index)), sound)
        for word, phones in words
        for index, sound in enumerate(align(word, phones, costs))
    ]
    rules: dict[str, str] = {}
    guesses = [""] * len(letters)
    for level in range(len(WINDOWS)):
        votes = Counter((windows[level], sound) for windows, sound in letters)
        narrower = {w[level]: guess for (w, _), guess in zip(letters, guesses, strict=True)}
        for (window, sound), count in votes.most_common():
            # One word's exception is no rule: the dictionary already has that word.
            if window not in rules and count > max(1, votes[window, narrower[window]]):
                rules[window] = sound
        guesses = [rules.get(w[level], old) for (w, _), old in zip(letters, guesses, strict=True)]
    return rules


def make(build: Build) -> Made:
    words = [(word, phones.split()) for word, phones in entries() if re.fullmatch("[a-z']+", word)]
    words = list(dict(reversed(words)).items())  # each word's first pronunciation
    words = words[:: round(1 / build.effort)]
    held_out = words[::HELD_OUT]
    rules = learn([entry for i, entry in enumerate(words) if i % HELD_OUT])
    right = sum(sound_out(word, rules).split() == phones for word, phones in held_out)
    print(f"{len(rules):,} rules get {right / len(held_out):.0%} of unseen words exactly right")
    by_sound = defaultdict(list)
    for window, sound in sorted(rules.items()):
        by_sound[sound].append(window)
    text = json.dumps({sound: " ".join(windows) for sound, windows in by_sound.items()})
    return Made({RULES_FILE.name: gzip.compress(text.encode(), mtime=0)})
