"""Loading an object file without LLVM, which takes a third of a command's start only to be imported.

It serves x86-64 ELF, where a kernel refers to all things by their whole address. So loading is no more
than copying the sections into memory and filling in those addresses. Other machines use LLVM's linker.
"""

import ctypes
import mmap
import struct
from collections.abc import Mapping
from typing import NamedTuple

_MAGIC, _X86_64 = b"\x7fELF\x02\x01", 62
# ELF's types of section, its flag for those in memory, its special sections, and its plainest relocation.
_CONTENT, _SYMBOLS, _RELOCATIONS, _ZEROS, _UNWINDING = 1, 2, 4, 8, 0x70000001
_IN_MEMORY, _COMMON, _WHOLE_ADDRESS = 2, (0xFFF2, 0xFF02), 1


class _Section(NamedTuple):
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    target: int
    alignment: int


class Image(NamedTuple):
    """places: of the symbols that it defines. gaps: where an address goes, its symbol, and what to add."""

    content: bytes
    places: dict[str, int]
    gaps: list[tuple[int, str, int]]

    @classmethod
    def of(cls, code: bytes) -> "Image | None":
        """None for any other kind of object file."""
        if not code.startswith(_MAGIC) or struct.unpack_from("<H", code, 18) != (_X86_64,):
            return None
        table, size, count = struct.unpack_from("<Q10xHH", code, 40)
        sections = [
            _Section(*struct.unpack_from("<4xIQ8xQQIIQ", code, table + at * size)) for at in range(count)
        ]
        content = bytearray()

        def body(section: _Section) -> bytes:
            return bytes(section.size) if section.kind == _ZEROS else code[section.offset :][: section.size]

        def placed(data: bytes, alignment: int) -> int:
            content.extend(bytes(-len(content) % max(alignment, 1)) + data)
            return len(content) - len(data)

        loaded = {at: s for at, s in enumerate(sections) if s.flags & _IN_MEMORY and s.kind != _UNWINDING}
        if any(section.kind not in (_CONTENT, _ZEROS) for section in loaded.values()):
            return None
        starts = {at: placed(body(section), section.alignment) for at, section in loaded.items()}
        symbols = next(section for section in sections if section.kind == _SYMBOLS)
        spellings, places = body(sections[symbols.link]), {}
        names: list[str] = []
        for spelled, home, value, size in struct.iter_unpack("<I2xHQQ", body(symbols)):
            names.append(spellings[spelled : spellings.index(0, spelled)].decode() or f"symbol {len(names)}")
            if home in _COMMON:
                places[names[-1]] = placed(bytes(size), value)
            elif home in starts:
                places[names[-1]] = starts[home] + value
        gaps = []
        for section in (s for s in sections if s.kind == _RELOCATIONS and s.target in starts):
            for offset, kind, symbol, added in struct.iter_unpack("<QIIq", body(section)):
                if kind != _WHOLE_ADDRESS:
                    return None
                gaps.append((starts[section.target] + offset, names[symbol], added))
        return cls(bytes(content), places, gaps)

    def load(self, known: Mapping[str, int]) -> tuple[mmap.mmap, dict[str, int]] | None:
        """The memory, and the symbols' addresses. None if the system forbids it, or a symbol is missing."""
        try:
            rights = mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC
            memory = mmap.mmap(-1, len(self.content), mmap.MAP_PRIVATE, rights)
            start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
            addresses = {name: start + place for name, place in self.places.items()}
            for name in {name for _, name, _ in self.gaps} - addresses.keys():
                addresses[name] = (
                    known.get(name) or ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value or 0
                )
        except (OSError, AttributeError):
            return None
        memory.write(self.content)
        for place, name, added in self.gaps:
            struct.pack_into("<Q", memory, place, addresses[name] + added)
        return memory, addresses
