"""The parts of the report that show recordings."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from ...base.arrays import Array
from ...base.files import file_name
from ...report.examples import Example, Words, add_example
from ...report.mouth_sheets import add_mouth_sheet
from ...report.part import Part
from ..inputs import Bundle, Transcript
from ..packs import Packs
from ..trial import Trial

ROWS_OF_MOUTHS = 4


def example(
    into: Path,
    number: int,
    title: str,
    reference: Transcript,
    methods: tuple[str, ...],
    synthetic: bool,
    **setting: Any,
) -> None:
    trial = Trial(**setting)
    recogniser, recording = trial.recogniser, trial.recording(reference.id)
    settings, evidence = recogniser.manifest.front_end, recogniser.evidence(recording)
    fused = {method: recogniser.fuse(evidence, method) for method in methods}
    words: dict[str, Words] = {"reference": reference.words}
    words |= {method: [heard[:3] for heard in recogniser.words(fused[method]) or []] for method in methods}
    shown = Example(
        title=title,
        duration=float(recording["duration"]),
        sound=(recording["audio"], settings.media.rate) if settings.sound else None,
        mouths=(recording["video.times"], recording["video"]) if settings.lips else None,
        times=recogniser.front_end.times(recording),
        entropy=dict(zip(recogniser.streams, evidence.entropy.T, strict=True)),
        weights={
            method: exponents[:, 0]
            for method, (_, exponents) in fused.items()
            if exponents is not None and method not in recogniser.streams
        },
        words=words,
    )
    with Part(into, synthetic) as part:
        if number == 1:
            part.heading("Examples")
        add_example(part, f"example-{number}", shown)


def mouth_sheets(into: Path, media: list[Path], speakers: Bundle[tuple[str, str]], synthetic: bool) -> None:
    """speakers: each utterance's id and speaker."""
    spoken: dict[str, list[str]] = defaultdict(list)
    for utterance, speaker in speakers:
        spoken[speaker].append(utterance)
    recordings = Packs(media)

    def middle_crop(utterance: str) -> Array:
        images = recordings.read(utterance, ["video"])["video"]
        return images[len(images) // 2].copy()

    with Part(into) as part:
        part.heading("Mouth crops" + " (synthetic)" * synthetic)
        for number, (speaker, utterances) in enumerate(sorted(spoken.items()), 1):
            crops = {utterance: middle_crop(utterance) for utterance in utterances}
            name = f"mouths-{number}-{file_name(speaker)[:100]}"
            add_mouth_sheet(part, name, speaker, crops, max(1, ROWS_OF_MOUTHS // len(spoken)))
