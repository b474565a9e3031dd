"""Tells the engine when the bot speaks, and what it says."""

from pipecat.frames.frames import (
    AggregatedTextFrame,
    BotStartedSpeakingFrame,
    BotStoppedSpeakingFrame,
    Frame,
    LLMContextAssistantTurnFrame,
    TTSTextFrame,
)
from pipecat.observers.base_observer import BaseObserver, FramePushed
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.utils.text.base_text_aggregator import TextType

from turnkeeper.commands import SpeakingDone, SpeakingStarted
from turnkeeper.integrations.call import Call


class Bot(BaseObserver):
    """A strategy is shown the bot's words only after the last of them. So this also watches each
    sentence leave the transport: a "yes" over the end of a question is then its answer."""

    def __init__(self, call: Call) -> None:
        super().__init__()
        self._call = call

    def follow(self, frame: Frame) -> None:
        """Take a frame that the strategies were shown."""
        match frame:
            case BotStartedSpeakingFrame():
                # An "mm-hm" of the bot's, inside the person's turn, leaves them the floor.
                self._call.send(SpeakingStarted(backchannel=self._call.in_turn))
            case BotStoppedSpeakingFrame():
                self._call.send(SpeakingDone())
            case LLMContextAssistantTurnFrame() if frame.text:
                self._call.asked(frame.text)

    async def on_push_frame(self, data: FramePushed) -> None:
        frame = data.frame
        if (
            isinstance(frame, AggregatedTextFrame)
            and isinstance(data.source, BaseOutputTransport)
            and frame.will_be_spoken
            and not isinstance(frame, TTSTextFrame)  # those follow the sound, or are single words
            and frame.text_type != TextType.BACKCHANNEL
        ):
            self._call.asked(frame.text)
