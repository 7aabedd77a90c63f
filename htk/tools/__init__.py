"""HTK's tools, as thin shells over avfuse's engine."""
