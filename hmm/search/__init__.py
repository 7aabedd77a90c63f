"""Word graphs, the networks that they compile to, and Viterbi search."""
