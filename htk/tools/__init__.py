"""HTK's tools: each h*.py has one, as TOOL, and the other modules hold what they share."""
