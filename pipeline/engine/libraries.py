"""Which installed libraries provide a name that is imported."""

import json
import re
from email.parser import HeaderParser
from functools import cache
from importlib.metadata import Distribution, distributions


@cache
def libraries_providing(package: str) -> dict[str, str]:
    """Find the installed libraries that provide a package, and give their versions by name.

    One that is installed for editing does not count, as its version says nothing. importlib's
    packages_distributions would take longer than a run that is up to date.
    """
    found: dict[str, str] = {}
    named = re.compile(rf"\n{re.escape(package)}[/.\n]")
    for library, listing in _installed():
        if named.search(listing) and not _is_editable(library):
            # Parsing all of it, with its README, is slow.
            text = library.read_text("METADATA") or library.read_text("PKG-INFO") or ""
            header = HeaderParser().parsestr(text.partition("\n\n")[0])
            found.setdefault(header["Name"], header["Version"])
    return found


@cache
def _installed() -> list[tuple[Distribution, str]]:
    return [(library, f"\n{_listing(library)}\n") for library in distributions()]


def _listing(library: Distribution) -> str:
    """List a library's files, a line each. Debian and conda may leave only its packages or its name."""
    return library.read_text("top_level.txt") or library.read_text("RECORD") or library.name or ""


def _is_editable(library: Distribution) -> bool:
    origin = json.loads(library.read_text("direct_url.json") or "{}")
    return bool(origin.get("dir_info", {}).get("editable"))
