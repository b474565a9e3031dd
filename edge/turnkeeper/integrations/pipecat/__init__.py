"""turnkeeper in Pipecat: all of its turn-taking, or only the place of Smart Turn."""

from turnkeeper.integrations.pipecat.analyzer import TurnkeeperAnalyzer, TurnkeeperParams
from turnkeeper.integrations.pipecat.strategies import TurnkeeperStrategies

__all__ = ["TurnkeeperAnalyzer", "TurnkeeperParams", "TurnkeeperStrategies"]
