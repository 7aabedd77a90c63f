"""The seventeen commands. Each module holds one, as TOOL."""
