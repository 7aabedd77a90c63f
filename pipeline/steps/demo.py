"""Making the synthetic corpus."""

from pathlib import Path

from ...corpus.demo import write_speaker


def synthesise(into: Path, speakers: tuple[int, ...], repetitions: int) -> None:
    for number in speakers:
        write_speaker(into, number, repetitions)
