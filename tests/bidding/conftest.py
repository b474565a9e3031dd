import pytest

from turnkeeper.dialogue.policy import Policy
from turnkeeper_export.bidding.experiment import Plan
from turnkeeper_export.bidding.menu import FOOD
from turnkeeper_export.bidding.to_onnx import export_policy


@pytest.fixture(scope="session")
def policy_bytes():
    return export_policy(Plan(epochs=3000), ("IDTB", "combined"), 0, FOOD)


@pytest.fixture(scope="session")
def policy(policy_bytes):
    return Policy(policy_bytes)
