"""From files to recordings, and from recordings to features."""
