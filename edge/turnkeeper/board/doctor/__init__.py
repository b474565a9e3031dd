"""Finds what stops this board from hearing, and says the fix."""

from collections.abc import Iterator
from pathlib import Path

from turnkeeper.board import hardware
from turnkeeper.board.doctor import hearing, software, system
from turnkeeper.board.doctor.finding import Finding

__all__ = ["Finding", "examine"]


def examine(
    microphone: str | None = None,
    model: str | None = None,
    socket: Path | None = None,
    root: Path = hardware.ROOT,
) -> Iterator[Finding]:
    """`microphone` and `model` are checked in place of those that the service is set to."""
    word_size = system.word_size(root)
    yield word_size
    if word_size.status == "failed":
        return  # nothing further could be imported
    yield from system.power(root)
    yield from system.memory_limit(root)
    yield from system.overlays(root)

    service = software.Service(root, socket)
    yield from service.findings
    yield software.bundle(service, model)

    # A running service owns its microphone, so it is asked for what it hears.
    through_service = service.listening and microphone is None
    cards = list(system.cards(root, service.installed))
    heard = (
        hearing.through_service(socket, service.microphone)
        if through_service
        else hearing.directly(service.settings.microphone if microphone is None else microphone)
    )
    # Trouble with a card only matters if nothing is heard, by the service when there is one.
    deaf = heard.check == "microphone" or (service.installed and not service.listening)
    for finding in cards:
        harmless = finding.status == "failed" and not deaf
        yield (
            Finding(finding.check, "warning", finding.message, finding.fix) if harmless else finding
        )
    yield heard
    if service.installed and not service.listening:
        yield from system.personal_devices(service.settings.microphone, root)
