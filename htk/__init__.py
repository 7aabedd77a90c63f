"""HTK's files and command lines."""
