"""How large a domain may be. Together these bound its memory, which `docs/domains.md` gives."""

MAX_BYTES = 1_500_000
MAX_VALUES = 100_000  # in the YAML, with aliases written out; a name with `in` and `out` takes five
MAX_NODES = 50_000  # of the graph of words: about one for each word of each name
MAX_WORDS = 20_000  # pronunciations of different words
MAX_PHONES = 200_000  # in them all
MAX_SLOTS = 256
MAX_SKIP_WORDS = 200
MAX_STEPS = 400_000  # of compiling: a few seconds, and three times what 10,000 names take
MAX_TEMPLATE = 20_000  # characters; hassil's parser is quadratic
MAX_WORD = 100  # characters, and phones
MAX_RANGE = 10_001  # numbers
