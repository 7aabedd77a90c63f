"""The fifteen commands. Each module holds one, as TOOL."""
