"""Write a learned table as an ONNX model, and prove that the board acts as the learner did."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from turnkeeper.dialogue import policy
from turnkeeper.dialogue.policy import Dialogue, Menu, Policy
from turnkeeper.dialogue.state import ACTIONS, BIDS, SYSTEM, kind_of
from turnkeeper.errors import TurnkeeperError
from turnkeeper_export.bidding import experiment
from turnkeeper_export.bidding.dialogues import ASK, INFORM, NO_CHOICE, UNFILLED_COST, Log
from turnkeeper_export.bidding.report import wanted_filler

MIN_VISITS = 30  # a state met less often has costs that are mostly noise, and is left out
PARITY_DIALOGUES = 500
IR_VERSION = 8  # old enough for every ONNX Runtime that the board's package accepts


def export_policy(plan: experiment.Plan, cell: experiment.Cell, number: int, menu: Menu) -> bytes:
    """The policy of that number in a cell. Training is seeded, so it is just redone."""
    table, _ = experiment.train(plan, cell, number)
    known = table["visits"].sum(axis=1) >= MIN_VISITS
    table["costs"][~known] = 0
    model = to_onnx(table[known], menu)
    check_parity(Policy(model), experiment.examine(plan, cell, number, table))
    return model


def to_onnx(rows: np.ndarray, menu: Menu) -> bytes:
    """A look-up from state to costs. In any other state, all actions cost the same."""
    costs = np.concatenate([np.zeros((1, ACTIONS), np.float32), rows["costs"]])
    find = helper.make_node(
        "LabelEncoder",
        ["state"],
        ["row"],
        domain="ai.onnx.ml",
        keys_int64s=[0, *rows["key"].tolist()],
        values_int64s=list(range(len(costs))),
        default_int64=0,
    )
    graph = helper.make_graph(
        [find, helper.make_node("Gather", ["table", "row"], ["costs"])],
        "policy",
        [helper.make_tensor_value_info("state", TensorProto.INT64, [None])],
        [helper.make_tensor_value_info("costs", TensorProto.FLOAT, [None, ACTIONS])],
        [numpy_helper.from_array(costs, "table")],
    )
    opsets = [helper.make_opsetid("", 15), helper.make_opsetid("ai.onnx.ml", 2)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    about = {"format": policy.FORMAT, "menu": menu}
    helper.set_model_props(model, {policy.METADATA: json.dumps(about)})
    return model.SerializeToString()


def check_parity(exported: Policy, log: Log) -> None:
    """Replay the learner's dialogues through the board's code: every bid and move must agree."""
    # The board never gives up on an order, so it cannot agree with a learner that did.
    finished = np.flatnonzero(log.costs < UNFILLED_COST)[:PARITY_DIALOGUES]
    if len(finished) < len(log.costs[:PARITY_DIALOGUES]):
        raise TurnkeeperError("the policy fails most of its dialogues: train for more epochs")
    slots = list(exported.menu)
    for number in finished:
        order = Dialogue(exported)
        for line in log.utterances[log.utterances["dialogue"] == number]:
            slot = slots[line["slot"]]
            agrees = line["turn_action"] in (NO_CHOICE, BIDS.index(order.bid()))
            if line["speaker"] == SYSTEM:
                move = order.next_move()
                agrees &= kind_of(move.action) == line["act"] and move.slot in (slot, None)
                order.said(move)
            elif line["act"] in (INFORM, ASK):
                hear = order.ordered if line["act"] == INFORM else order.asked
                hear(slot, wanted_filler(line, exported.menu))
            if not agrees:
                raise TurnkeeperError("the ONNX policy does not act as the learned one did")
