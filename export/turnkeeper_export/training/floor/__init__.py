"""Learn when to take the floor (Zhao §4-7).

Read `episodes` -> `rewards` -> `policy` -> `validation` -> `tables`.
"""

from turnkeeper_export.training.floor.jobs import Tables, Trained, evaluate_floor, train_floor

__all__ = ["Tables", "Trained", "evaluate_floor", "train_floor"]
