"""YAML read as plain text with line numbers, so `on`, `no` and `007` stay what they look like."""

import difflib
import itertools
import json
import re
from collections.abc import Collection
from dataclasses import dataclass

import yaml

from turnkeeper.errors import TurnkeeperError
from turnkeeper.words.domain.limits import MAX_BYTES, MAX_VALUES

QUOTE_HINT = "a template that starts with [ or { needs quotes"
_CLOSE, _SLIP = 0.6, 0.85  # shares of letters that two names have in common


@dataclass(frozen=True)
class Item:
    """A value in a file, which can say where it is when something is wrong with it."""

    file: str
    node: yaml.Node

    def error(self, cause: str) -> TurnkeeperError:
        return _error(self.file, self.node.start_mark.line + 1, cause)

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def text(self) -> str:
        if not self.is_text:
            raise self.error(f"expected text ({QUOTE_HINT})")
        return self.node.value

    def flat(self) -> str:
        """Any value as a slot's text: a list's items between commas, and a mapping as JSON."""
        if self.is_mapping:
            return json.dumps({name: item.flat() for name, item in self.fields().items()})
        return self.text() if self.is_text else ",".join(item.flat() for item in self.items())

    def flag(self) -> bool:
        answer = yaml.SafeLoader.bool_values.get(self.text().lower())
        if answer is None:
            raise self.error(f"expected true or false, not '{self.text()}'")
        return answer

    def share(self) -> float:
        if not re.fullmatch(r"0|0?\.[0-9]+|1(\.0*)?", self.text()):
            raise self.error(f"expected a number from 0 to 1, not '{self.text()}'")
        return float(self.text())

    def items(self) -> list["Item"]:
        """A list. One text counts as a list of one, and nothing as an empty list."""
        if self.is_mapping:
            raise self.error("expected a list, each entry after a dash")
        if self.is_text:
            return [self] if self.text() else []
        return [Item(self.file, node) for node in self.node.value]

    def fields(
        self, known: Collection[str] | None = None, others: bool = False
    ) -> dict[str, "Item"]:
        """With `others`, an unknown key is refused only if it looks like a slip for a known one."""
        if self.is_text and not self.text():
            return {}
        if not self.is_mapping:
            raise self.error("expected 'name: value' lines")
        found: dict[str, Item] = {}
        merged: dict[str, Item] = {}
        for key_node, value_node in self.node.value:
            key = Item(self.file, key_node)
            if key.text() == "<<":
                value = Item(self.file, value_node)
                for other in [value] if value.is_mapping else value.items():
                    merged = other.fields(known, others) | merged
                continue
            if key.text() in found:
                raise key.error(f"'{key.text()}' is given twice")
            if known is not None and key.text() not in known:
                hint = suggest(key.text(), known, _SLIP if others else _CLOSE)
                if hint or not others:
                    raise key.error(f"unknown key '{key.text()}'{hint}")
            found[key.text()] = Item(self.file, value_node)
        return merged | found

    def field(self, name: str) -> "Item":
        try:
            return self.fields()[name]
        except KeyError:
            raise self.error(f"'{name}' is missing") from None


def suggest(name: str, known: Collection[str], likeness: float = _CLOSE) -> str:
    close = difflib.get_close_matches(name, known, n=1, cutoff=likeness)
    return f"; did you mean '{close[0]}'?" if close else ""


class _Loader(yaml.BaseLoader):  # not the C loader: deep nesting crashes it
    _values = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self._values += 1
        if self._values > MAX_VALUES:
            raise MemoryError
        return super().compose_node(parent, index)


def read_yaml(data: bytes, file: str) -> Item:
    if len(data) > MAX_BYTES:
        raise TurnkeeperError(f"{file}: a domain may have at most {MAX_BYTES:,} bytes")
    try:
        text = data.decode("utf-8-sig")
        node = yaml.compose(text, _Loader)
        size = _size(node, {}) if node else 0
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise _error(file, line, "not UTF-8 text; save the file as UTF-8") from None
    except yaml.reader.ReaderError as error:
        raise _error(file, text.count("\n", 0, error.position) + 1, error.reason) from None
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = mark.line if mark else 0
        entry = "".join(text.split("\n")[line : line + 1]).lstrip("- ").split(": ")[-1]
        hint = f" ({QUOTE_HINT})" if entry.startswith(("[", "{")) else ""
        opened = f" since line {error.context_mark.line + 1}" if error.context_mark else ""
        context = f", {error.context}{opened}" if error.context else ""
        raise _error(file, line + 1, f"bad YAML: {error.problem}{context}{hint}") from None
    except MemoryError:
        size = MAX_VALUES + 1
    except (RecursionError, ValueError, OverflowError):
        raise TurnkeeperError(f"{file}: bad YAML: nested too deeply, or a bad escape") from None
    if size > MAX_VALUES:
        raise TurnkeeperError(f"{file}: it may hold at most {MAX_VALUES:,} values, with aliases")
    if node is None:
        raise _error(file, 1, "the file is empty; a domain needs 'sentences'")
    return Item(file, node)


def _size(node: yaml.Node, known: dict[yaml.Node, int]) -> int:
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value) // 100  # a long text counts for many
    if node not in known:
        known[node] = 1  # for an alias inside its own anchor
        is_mapping = isinstance(node, yaml.MappingNode)
        parts = itertools.chain(*node.value) if is_mapping else node.value
        known[node] += sum(_size(part, known) for part in parts)
    return known[node]


def _error(file: str, line: int, cause: str) -> TurnkeeperError:
    return TurnkeeperError(f"{file}:{line}: {' '.join(cause.split())[:300]}")
