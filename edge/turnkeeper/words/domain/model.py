"""A domain's language model: trigrams from random sentences, over a bed of common words.

A grammar would force any speech into one of its sentences. This model only favours them, so
unrelated speech comes out as unrelated words, which the parser then turns down.
"""

import itertools
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from turnkeeper.words.domain.grammar import ANY_WORD, SENTENCE_START, Call, Grammar
from turnkeeper.words.ngrams import END, ORDER, START, Gram, arpa

SAMPLE_WORDS = (25_000, 50_000)  # least and most; between them, by the grammar's size
ANSWERS = 0.1  # the share of bare answers among the sentences
DISCOUNT = 0.8  # of a count, so that a long list's unsampled names are as likely as the others
STRAY = 0.01  # chance that the next word is not one the templates allow
OPENING_STRAY = 0.3  # the same for the first word: much speech is not meant for the domain
STOP = 0.05  # chance of a pause anywhere, which the decoder can only take for a sentence's end
COMMON_SHARE = 0.7  # of stray words, those that are common words and not the domain's
ZIPF_OFFSET = 5  # ranks; it flattens the top of the common words' 1/rank law


def domain_model(grammar: Grammar, common: Sequence[str]) -> str:
    """The model as ARPA text. `common` is everyday words, the commonest first."""
    counts: Counter[Gram] = Counter()
    for sentence in _sample(grammar):
        for n in range(1, ORDER + 1):
            counts.update(zip(*(sentence[i:] for i in range(n)), strict=False))
    for node in grammar.nodes:  # no name is left out, nor the way from its first word to its next
        for word, following in node.words.items():
            counts[(word,)] += 1
            for second in grammar.nodes[following].words:
                counts[word, second] = max(counts[word, second], 2)
    counts.update((word,) for word in sorted(grammar.skip_words))
    del counts[(START,)], counts[(ANY_WORD,)]

    seen: Counter[Gram] = Counter()
    for gram, count in counts.items():
        if ANY_WORD not in gram[:-1]:
            seen[gram[:-1]] += count
    kept: dict[Gram, float] = {(START,): 0.0}
    for gram, count in counts.items():
        if ANY_WORD not in gram:  # a wildcard's share goes to all words
            context = gram[:-1]
            stray = COMMON_SHARE if not context else OPENING_STRAY if context == (START,) else STRAY
            share = (count - DISCOUNT * bool(context)) / seen[context]
            kept[gram] = share * (1 - stray) * (1 - STOP * (len(context) == 1))
    for context in seen:
        if len(context) == 1:
            kept[*context, END] = kept.get((*context, END), 0.0) + STOP * (1 - OPENING_STRAY)
    zipf = [1 / (rank + ZIPF_OFFSET) for rank in range(len(common))]
    scale = COMMON_SHARE / sum(zipf)
    for word, weight in zip(common, zipf, strict=True):
        kept[(word,)] = kept.get((word,), 0.0) + weight * scale
    return arpa(kept, dict.fromkeys(seen, 1.0))


def _sample(grammar: Grammar) -> Iterator[list[str]]:
    """Random sentences, the same on every load."""
    rng = random.Random(0)
    nodes = grammar.nodes

    @cache
    def choices(at: int) -> tuple[list[str | int | Call | None], list[int]]:
        node = nodes[at]
        weights: dict[str | int | Call | None, int] = dict.fromkeys(node.jumps, 1)
        weights |= {word: nodes[following].uses for word, following in node.words.items()}
        weights |= {call: nodes[call.resume].uses for call in node.calls}
        if node.sentence or node.value is not None:
            weights[None] = 1
        return list(weights), list(itertools.accumulate(weights.values()))

    def walk(at: int, words: list[str]) -> int:
        """Add words up to an end, and return how many steps that took."""
        steps = 0
        while True:
            steps += 1
            options, weights = choices(at)
            step = options[0] if len(options) == 1 else rng.choices(options, cum_weights=weights)[0]
            if step is None:
                return steps
            if isinstance(step, Call):
                walk(step.entry, words)
                at = step.resume
            elif isinstance(step, str):
                words.append(step)
                at = nodes[at].words[step]
            else:
                at = step

    answers = list(grammar.answers.values())
    least, most = SAMPLE_WORDS
    budget = min(max(least, 5 * len(nodes)), most)
    while budget > 0:
        words = [START]
        steps = walk(
            rng.choice(answers) if answers and rng.random() < ANSWERS else SENTENCE_START, words
        )
        budget -= max(len(words), steps // 4)
        yield [*words, END]
