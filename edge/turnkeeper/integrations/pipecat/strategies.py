"""All of Pipecat's turn-taking, from one engine."""

from pathlib import Path

from pipecat.turns.user_turn_strategies import UserTurnStrategies

from turnkeeper.integrations.call import STOP_SECONDS, Call, Setup
from turnkeeper.integrations.pipecat.start import TurnkeeperStart
from turnkeeper.integrations.pipecat.stop import TurnkeeperStop
from turnkeeper.integrations.pipecat.vad import TurnkeeperVAD
from turnkeeper.keeper import Runner
from turnkeeper.models.thresholds import DEFAULT_EAGERNESS


class TurnkeeperStrategies(UserTurnStrategies):
    """One call's `user_turn_strategies`, with its `vad_analyzer` as `vad`.

    The pipeline's transcripts and the bot's words reach the engine by themselves. Our own
    recogniser runs only with `words=True`, a domain, or `wait_for_transcript=False`. With
    `speculate`, the chat model starts at `respond`. The rest is as for `TurnkeeperAnalyzer`.
    """

    def __init__(
        self,
        model: str | Path | Runner = "default",
        *,
        domain: str | Path | None = None,
        words: bool | None = None,
        eagerness: float = DEFAULT_EAGERNESS,
        stop_secs: float = STOP_SECONDS,
        wait_for_transcript: bool = True,
        speculate: bool = True,
    ) -> None:
        self._call = call = Call(Setup(model, domain, words, eagerness, stop_secs))
        self.vad = TurnkeeperVAD(call)
        super().__init__(
            start=[TurnkeeperStart(call, self.vad)],
            stop=[TurnkeeperStop(call, self.vad, wait_for_transcript, speculate)],
        )

    def expect(self, kind: str | None) -> None:
        """Say what the bot has asked for, where its words do not show. It covers the next turn."""
        self._call.expect(kind)
