"""The error type, whole-or-nothing writes and seeds."""
