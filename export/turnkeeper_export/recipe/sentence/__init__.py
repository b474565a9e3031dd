"""The model of whether a sentence is finished."""
