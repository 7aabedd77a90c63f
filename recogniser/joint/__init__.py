"""The joint network in a recogniser: what it is given of a recording, and its scores of the states."""
