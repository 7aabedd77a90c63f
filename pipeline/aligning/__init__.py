"""`avfuse align`: from a corpus to the times of its words and phones."""
