"""A slot-filling dialogue's state, and the learned policy that bids for the floor in it."""
