"""Which tools there are. Each is the TOOL of the module with its name in small letters."""

TOOLS = (
    *("HCopy", "HList", "HLEd", "HDMan", "HLStats", "HParse", "HBuild", "HSGen"),
    *("HCompV", "HInit", "HRest", "HERest", "HHEd", "HVite", "HResults"),
)
