"""HTK's file formats, to and from avfuse's own types."""
