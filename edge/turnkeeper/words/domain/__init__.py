"""A domain: one YAML file of sentence templates, from which come the words to hear and the slots.

`__main__` compiles one: `source` -> `reader` -> `templates` and `answers` -> `grammar`, and from
that a `network` or a `model` for PocketSphinx. At run time `paths` and `parser` walk the grammar.
"""
