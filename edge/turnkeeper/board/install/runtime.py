"""The service's own copy of turnkeeper, made from the one that is running.

The user's copy may be in a home that the service cannot enter, and it changes under the service
at each upgrade. This one belongs to root, and needs no download.
"""

import compileall
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import turnkeeper
from turnkeeper.board import shipped

HOME = Path("/opt/turnkeeper")
STAGING = Path("/opt/turnkeeper.new")  # where its replacement is built
ORIGIN = "origin"  # a link in HOME to the interpreter that the copy was made from
SYSTEM_PYTHON = Path("/usr/bin/python3")
_EXTRAS = ("mic", "echo", "wyoming")  # copied if they are installed
_DEBIAN_PACKAGES = Path("/usr/lib/python3")
_VERSION = f"python{sys.version_info.major}.{sys.version_info.minor}"
_UNWANTED = shutil.ignore_patterns("__pycache__", "site-packages", "test", "idlelib", "config-3*")


def base_python() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def uses_system_python() -> bool:
    """If so, Debian's own packages, such as its PyAudio, serve the copy too."""
    return base_python() == SYSTEM_PYTHON.resolve()


def site_packages(folder: Path) -> Path:
    return folder / "lib" / _VERSION / "site-packages"


def build(folder: Path) -> None:
    """A virtual environment that works where it is, and still does once `settle` has moved it."""
    shutil.rmtree(folder, ignore_errors=True)
    site = site_packages(folder)
    for source, name in _dependency_files():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        _copy(source, site / name)
    package = site / "turnkeeper"
    _copy_tree(Path(turnkeeper.__file__).parent, package)
    for name in ("systemd", "firmware_config"):
        _copy_tree(shipped(name), package / "data" / name)
    compileall.compile_dir(package, quiet=2)  # the service may not write there
    if not base_python().is_relative_to("/usr"):
        _copy_interpreter(folder / "python")
    (folder / ORIGIN).symlink_to(sys.executable)
    _point_at(folder)


def settle(folder: Path) -> None:
    shutil.rmtree(HOME, ignore_errors=True)
    folder.rename(HOME)
    _point_at(HOME)


def dependencies() -> list[metadata.Distribution]:
    """turnkeeper and all that it needs on a board, as far as they are installed."""
    found: dict[str, metadata.Distribution] = {}
    wanted = [("turnkeeper", set(_EXTRAS))]
    while wanted:
        name, extras = wanted.pop()
        distribution = next(iter(metadata.distributions(name=name)), None)
        if not distribution or canonicalize_name(name) in found:
            continue
        found[canonicalize_name(name)] = distribution
        for need in map(Requirement, distribution.requires or ()):
            if not need.marker or any(need.marker.evaluate({"extra": e}) for e in ("", *extras)):
                wanted.append((need.name, need.extras))
    return list(found.values())


def _dependency_files() -> Iterator[tuple[Path, str]]:
    for distribution in dependencies():
        own = distribution.name == "turnkeeper"  # its code may be in a checkout, and is not listed
        for file in distribution.files or ():
            source = Path(str(file.locate()))
            if (
                file.parts[0] != ".."  # commands, whose first line names the old interpreter
                and file.suffix != ".pyc"
                and (not own or file.parts[0].endswith(".dist-info"))
                and not source.is_relative_to(_DEBIAN_PACKAGES)
                and source.is_file()
            ):
                yield source, str(file)


def _copy_interpreter(prefix: Path) -> None:
    """One that uv, pyenv or conda keeps in the user's home."""
    _copy_tree(Path(sysconfig.get_path("stdlib")), prefix / "lib" / _VERSION)
    for library in Path(sys.base_prefix, "lib").glob("*.so*"):
        shutil.copyfile(library, prefix / "lib" / library.name, follow_symlinks=False)
    (prefix / "bin").mkdir()
    _copy(base_python(), prefix / "bin" / _VERSION)


def _point_at(folder: Path) -> None:
    """Write the few files that name the environment's own place."""
    own = folder / "python"
    python = own / "bin" / _VERSION if own.exists() else base_python()
    system = str(uses_system_python()).lower()
    (folder / "pyvenv.cfg").write_text(
        f"home = {python.parent}\ninclude-system-site-packages = {system}\n"
    )
    shutil.rmtree(folder / "bin", ignore_errors=True)
    (folder / "bin").mkdir()
    (folder / "bin" / "python").symlink_to(python)
    libraries = f"export LD_LIBRARY_PATH={own}/lib\n" if own.exists() else ""
    command = folder / "bin" / "turnkeeper"
    command.write_text(f'#!/bin/sh\n{libraries}exec {folder}/bin/python -I -m turnkeeper "$@"\n')
    command.chmod(0o755)


def _copy_tree(source: Path, target: Path) -> None:
    for folder, subfolders, files in os.walk(source):
        unwanted = _UNWANTED(folder, subfolders)
        subfolders[:] = [name for name in subfolders if name not in unwanted]
        (there := target / Path(folder).relative_to(source)).mkdir(parents=True, exist_ok=True)
        for name in files:
            _copy(Path(folder, name), there / name)


def _copy(source: Path, target: Path) -> None:
    """Readable by all, whatever the user's umask made of the original."""
    shutil.copyfile(source, target)
    target.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)
