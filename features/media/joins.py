"""Time stamps that start again or leap ahead, as where recordings were joined end to end."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import av

# In seconds. A smaller step back is jitter, and a smaller leap is a gap in the recording.
LONGEST_STEP_BACK = 0.25
LONGEST_GAP = 10.0
# How far one track may run ahead of another in a file.
LONGEST_LEAD = 2.0


@dataclass
class _Part:
    """A stretch of a file on one clock. first_packets: by track, the number of the packet that opens it."""

    start: float = float("inf")
    end: float = -float("inf")
    first_packets: dict[int, int] = field(default_factory=dict)
    end_when_next_began: float = float("inf")


def jumps(before: float, now: float, may_leap: bool) -> bool:
    """Tell whether a time stamp is on a new clock: well before the last, or far after it if `may_leap`."""
    return now < before - LONGEST_STEP_BACK or (may_leap and now > before + LONGEST_GAP)


def decoded_at(packet: av.Packet, tick: float) -> float | None:
    """Give the time in seconds at which a packet is decoded, or None if it has no stamp.

    The first picture after a restart may have that time on the old clock, so the earlier stamp counts.
    """
    if packet.dts is None:
        return None
    return (packet.dts if packet.pts is None else min(packet.dts, packet.pts)) * tick


def shown_at(packet: av.Packet, tick: float, may_leap: bool) -> int | None:
    """Give the time stamp at which a packet is shown, in ticks.

    The last picture before a leap has None, since FFmpeg guesses its time from the first one after the
    leap.
    """
    if may_leap and packet.pts is not None and packet.dts is not None:
        if (packet.pts - packet.dts) * tick > LONGEST_GAP:
            return None
    return packet.pts


def shifts(packets: Iterable[av.Packet], track: int, may_leap: bool) -> dict[int, float] | None:
    """Work out the shifts in time that put the joined parts of a file on one clock.

    Each part starts where the longest track of the one before ends, so all tracks stay in step. Returns,
    by the number of the track's packet, the seconds to add from there on; or None if one track jumps while
    another carries on.
    """
    parts = [_Part()]
    counts: dict[int, int] = {}
    latest: dict[int, tuple[_Part, float]] = {}
    for packet in packets:
        index = packet.stream.index  # type: ignore[union-attr]
        counts[index] = counts.get(index, 0) + 1
        tick = float(packet.time_base or 0)
        if (now := decoded_at(packet, tick)) is None:
            continue
        part, before = latest.get(index, (parts[-1], now))
        # A track's leap is a gap if another has filled the time.
        if jumps(before if now < before else max(before, min(now, part.end)), now, may_leap):
            if part is parts[-1]:
                part.end_when_next_began = part.end
                parts.append(_Part())
            part = parts[-1]
        latest[index] = part, now
        shown = now if (stamp := shown_at(packet, tick, may_leap)) is None else stamp * tick
        part.start, part.end = min(part.start, shown), max(part.end, shown + (packet.duration or 0) * tick)
        part.first_packets.setdefault(index, counts[index])
    if any(part.end > part.end_when_next_began + LONGEST_LEAD for part in parts):
        return None
    found, clock = {}, parts[0].start
    for part in parts:
        if track in part.first_packets:
            found[part.first_packets[track]] = clock - part.start
        clock += part.end - part.start
    return found
