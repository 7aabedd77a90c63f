"""The avfuse command."""
