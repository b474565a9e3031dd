import pytest

from turnkeeper.words.domain.parser import Parser
from turnkeeper.words.domain.reader import read_domain


@pytest.fixture(scope="session")
def reader():
    """From a domain file's contents, a function that parses a sentence."""

    def make(source):
        data = source if isinstance(source, bytes) else source.encode()
        parser = Parser(read_domain(data, "my.yaml").grammar)
        return lambda sentence, expected=None: parser.read(sentence.split(), expected)

    return make
