"""Compiles a domain for `Language`, in a process of its own, from and to pickles.

Compiling takes seconds and several times the memory of its result. In the service's process it
would hold up events, and leave that memory behind in scraps.
"""

import pickle
import sys
from dataclasses import replace

from turnkeeper.errors import TurnkeeperError
from turnkeeper.words import dictionary
from turnkeeper.words.domain.grammar import ANY_WORD
from turnkeeper.words.domain.model import domain_model
from turnkeeper.words.domain.network import FILLED_PAUSES, domain_network
from turnkeeper.words.domain.reader import read_domain
from turnkeeper.words.language import ACOUSTIC_FILES, ASKED, COMMON_WORDS, Language


def compiled(general: Language, file: str, source: bytes) -> Language:
    domain = read_domain(source, file)
    files = {option: general.files[option] for option in ACOUSTIC_FILES}
    lines = general.files["dict"].decode(errors="replace").splitlines()
    if network := domain_network(domain.grammar, domain.pronunciations):
        others = list(FILLED_PAUSES)
        files["fsg"] = network.encode()
        if asked := domain_network(domain.grammar, domain.pronunciations, answers=True):
            files[ASKED] = asked.encode()
        files["fdict"] = dictionary.dictionary_text(dictionary.LOOSE_PHONES).encode()
    else:
        others = list(dict(dictionary.entries(lines)))
        if ANY_WORD not in domain.grammar.vocabulary():  # a wildcard gets every word we have
            del others[COMMON_WORDS:]
        files["lm"] = domain_model(domain.grammar, others).encode()
    known = dictionary.known_pronunciations(set(others), lines)
    files["dict"] = dictionary.dictionary_text(known | domain.pronunciations).encode()
    return replace(
        general,
        files=files,
        grammar=domain.grammar,
        slot_names=domain.grammar.slot_names(),
        strictness=domain.strictness,
        take_floor=domain.take_floor,
    )


if __name__ == "__main__":
    try:
        answer: Language | str = compiled(*pickle.load(sys.stdin.buffer))
    except TurnkeeperError as error:
        answer = str(error)
    pickle.dump(answer, sys.stdout.buffer)
