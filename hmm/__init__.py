"""Multi-stream hidden Markov models: scores, networks, training, decoding and fusion."""
