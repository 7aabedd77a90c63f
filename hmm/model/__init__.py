"""Models: their parameters, topologies, and the scores that they give."""
