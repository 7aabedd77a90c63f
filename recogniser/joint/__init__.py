"""The joint network in a recogniser: its training batches, and its scores of the states."""
