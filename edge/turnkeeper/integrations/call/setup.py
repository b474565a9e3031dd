"""A call's models and settings, loaded and checked where the user wrote them."""

from pathlib import Path

from turnkeeper.commands import check_number
from turnkeeper.engine.options import Options
from turnkeeper.keeper import Runner, open_runner
from turnkeeper.runners.live import Live

STOP_SECONDS = 3.0  # of silence end a turn whatever the engine says, as they do for Smart Turn


class Setup:
    """With `words=None` our recogniser runs only for a domain, or where there is no other."""

    def __init__(
        self,
        model: str | Path | Runner,
        domain: str | Path | None,
        words: bool | None,
        eagerness: float,
        stop_secs: float,
    ) -> None:
        # A framework's transport is a call, whose far end cancels the echo.
        self.options = Options(eagerness, echo_cancelled=True)
        check_number("stop_secs", stop_secs, 0, 60)
        self.stop_secs = stop_secs
        self.shared = model if isinstance(model, Runner) else None
        self.model = open_runner(model, domain, words is not False, live=False).model
        self._insists = bool(words) or self.model.has_domain

    def runner(self, transcribed: bool) -> Runner:
        """The shared one, or else a new one to close afterwards. That can take a second."""
        needless = transcribed and not self._insists
        return self.shared or Live(self.model.without_words() if needless else self.model)
