"""The floor model that the package ships, trained on drink orders."""

from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.model import FLOOR
from turnkeeper_export.recipe.build import Build, Made
from turnkeeper_export.training.floor import train_floor


def make(build: Build) -> Made:
    orders = [turn for turn in build.turns if turn.corpus == "coffee"]
    if not (trained := train_floor(build.model("coffee"), orders)):
        raise TurnkeeperError(f"{build.corpora} has too few drink orders")
    print(trained.summary)
    return Made({FLOOR: trained.onnx})
