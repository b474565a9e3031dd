"""What a recogniser needs to know: the general model, and a domain if there is one."""

import pickle
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from turnkeeper.errors import TurnkeeperError
from turnkeeper.words.domain.grammar import Grammar
from turnkeeper.words.domain.limits import MAX_BYTES

GENERAL_FOLDER = Path(__file__).parent.parent / "data" / "recogniser"
DOMAINS_FOLDER = GENERAL_FOLDER.parent / "domains"
# The recogniser's files in a bundle.
GENERAL_MODEL = "general.lm.bin"
GENERAL_DICTIONARY = "general.dict"  # the commonest word first
ACOUSTIC_FILES = {option: f"acoustic.{option}" for option in ("mean", "var", "sendump", "tmat")}
GENERAL_FILES = (GENERAL_MODEL, GENERAL_DICTIONARY, *ACOUSTIC_FILES.values())
ASKED = "asked"  # the network for a turn in which a bare answer may come
DOMAIN = "domain.yaml"
COMMON_WORDS = 300  # of the general model's, which a domain keeps to soak up unrelated speech


def general_files() -> dict[str, bytes]:
    """The shipped recogniser files, as a bundle holds them."""
    return {name: (GENERAL_FOLDER / name).read_bytes() for name in GENERAL_FILES}


def shipped_domains() -> list[str]:
    return sorted(path.stem for path in DOMAINS_FOLDER.glob("*.yaml"))


@dataclass(frozen=True)
class Language:
    """A value that can be sent to another process."""

    general_model: bytes = field(repr=False)
    files: Mapping[str, bytes] = field(repr=False)  # to search with, by PocketSphinx's option
    grammar: Grammar | None = field(default=None, repr=False, compare=False)
    domain_name: str | None = None
    domain_source: bytes | None = field(default=None, repr=False)
    slot_names: tuple[str, ...] = ()
    strictness: float = 0.0
    take_floor: bool = False

    @property
    def networked(self) -> bool:
        """Whether PocketSphinx searches the domain exactly, and not as trigrams."""
        return "fsg" in self.files

    @classmethod
    def load(cls, files: Mapping[str, bytes], domain: str | Path | None = None) -> "Language":
        """From a bundle's recogniser files. A shipped domain's name or a file replaces its own."""
        for name in GENERAL_FILES:
            if name not in files:
                raise TurnkeeperError(f"the bundle lacks the recogniser's {name}; use --no-words")
        search = {option: files[name] for option, name in ACOUSTIC_FILES.items()}
        search |= {"lm": files[GENERAL_MODEL], "dict": files[GENERAL_DICTIONARY]}
        general = cls(files[GENERAL_MODEL], search)
        if domain is not None:
            path = (
                DOMAINS_FOLDER / f"{domain}.yaml" if domain in shipped_domains() else Path(domain)
            )
            return general._with_domain(path, _read(path))
        if DOMAIN in files:
            return general._with_domain(Path(DOMAIN), files[DOMAIN])
        return general

    def _with_domain(self, path: Path, source: bytes) -> "Language":
        command = [sys.executable, "-P", "-m", "turnkeeper.words.domain"]
        question = pickle.dumps((self, str(path), source))
        child = subprocess.run(command, input=question, capture_output=True)
        if child.returncode:
            cause = child.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise TurnkeeperError(f"{path}: compiling it failed: {cause or 'out of memory?'}")
        if isinstance(answer := pickle.loads(child.stdout), str):
            raise TurnkeeperError(answer)
        return replace(answer, domain_name=path.stem, domain_source=source)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        shipped = ", ".join(shipped_domains())
        raise TurnkeeperError(
            f"{path}: {error.strerror}; a domain is a YAML file or one of {shipped}"
        ) from None
