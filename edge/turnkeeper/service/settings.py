"""The service's settings: one TOML file, checked before use."""

import difflib
import tomllib
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from turnkeeper.audio.playback import check_echo
from turnkeeper.engine.options import Options
from turnkeeper.errors import TurnkeeperError

FORMAT = 1
MAX_BYTES = 8 * 1024  # five times the commented file; a long dotted key takes quadratic time
_DEFAULTS = Options()
_KINDS = {bool: "true or false", float: "a number", int: "a whole number", str: "text in quotes"}


@dataclass(frozen=True)
class Settings:
    """`systemd/settings.toml` says what each one means. An empty text stands for none."""

    format: int = FORMAT
    model: str = "default"
    domain: str = ""
    words: bool = True
    eagerness: float = _DEFAULTS.eagerness
    mode: str = _DEFAULTS.mode
    max_length: float = _DEFAULTS.max_length
    expect: str = ""
    microphone: str = ""
    speaker: str = ""
    echo: str = "off"
    log_words: bool = False

    def __post_init__(self) -> None:
        check_echo(self.echo)
        if self.domain and not self.words:
            raise TurnkeeperError("a domain needs the recogniser, and words is false")
        self.options()

    def options(self) -> Options:
        return Options(
            eagerness=self.eagerness,
            mode=self.mode,
            max_length=self.max_length,
            expect=self.expect or None,
            echo_cancelled=self.echo != "off",
        )


def load(path: Path) -> Settings:
    """A file named as `model` or `domain` is looked for beside the settings."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        settings = parse(content)
    except OSError as error:
        raise TurnkeeperError(f"{path}: {error.strerror}") from None
    except TurnkeeperError as error:
        raise TurnkeeperError(f"{path}: {error}") from None
    model, domain = (_beside(path, name) for name in (settings.model, settings.domain))
    return replace(settings, model=model, domain=domain)


def parse(content: bytes) -> Settings:
    if len(content) > MAX_BYTES:
        raise TurnkeeperError(f"settings may be {MAX_BYTES // 1024} kB at most")
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise TurnkeeperError("not UTF-8 text: save it as UTF-8") from None
    except RecursionError:
        raise TurnkeeperError("not TOML: it is nested too deeply") from None
    except ValueError as error:
        raise TurnkeeperError(f"not TOML: {error}; note that text goes in quotes") from None
    if isinstance(version := values.get("format"), int) and version > FORMAT:
        raise TurnkeeperError("these settings are for a later release; upgrade turnkeeper")
    for key, value in values.items():
        _check(key, value)
    return Settings(**values)


def _check(key: str, value: Any) -> None:
    kinds = {field.name: type(field.default) for field in fields(Settings)}
    if key not in kinds:
        if isinstance(value, dict):
            raise TurnkeeperError(f"settings have no sections, so remove [{key!s:.40}]")
        (nearest,) = difflib.get_close_matches(key[:40].lower(), kinds, n=1, cutoff=0)
        raise TurnkeeperError(f"there is no setting {key!r:.40}: did you mean {nearest!r}?")
    kind = kinds[key]
    if type(value) is not kind and (kind, type(value)) != (float, int):
        raise TurnkeeperError(f"{key} must be {_KINDS[kind]}, not {value!r:.40}")
    if kind is str and not (value.isprintable() and len(value) <= 255):
        raise TurnkeeperError(f"{key} must be one line of at most 255 characters")


def _beside(settings: Path, name: str) -> str:
    """A shipped model or domain has a bare name, with no dot or slash."""
    is_file = "." in name or "/" in name
    return str(settings.absolute().parent / name) if is_file else name
