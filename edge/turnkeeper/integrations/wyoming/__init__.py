"""A Wyoming speech-to-text service that ends turns, and leaves the words to another.

`server` admits a client, `session` answers its messages, `proxy` opens a `request` for each
thing said, `endpointer` finds its speech, and `upstream` has it transcribed. `wire` is the framing
that both sides use.
"""
