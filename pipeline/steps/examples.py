"""The sections of the report that show recordings."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import Array
from ...base.files import file_name
from ...base.parts import Choice
from ...frontend.recording import content_of
from ..data.archives import Archive
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..data.transcripts import Transcript
from ..engine.tasks import Bundle, Result, Step
from .decode import method_names

ROWS_OF_MOUTHS = 4


@dataclass(frozen=True)
class ReportExample(Step):
    side: EvaluationSide
    number: int
    title: str
    reference: Transcript
    methods: tuple[str | Choice, ...]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.examples import Illustration, Words, add_example
        from ...report.section import ReportSection

        data = EvaluationSet(self.side)
        decoder, recording, scores = (
            data.decoder,
            data.recording(self.reference.id),
            data.scores(self.reference.id),
        )
        fused = {method: decoder.fuse(scores, method) for method in method_names(self.methods)}
        words: dict[str, Words] = {"reference": self.reference.words}
        words |= {method: [word[:3] for word in decoder.words(fused[method]) or []] for method in fused}
        shown = Illustration(
            title=self.title,
            duration=recording.duration,
            sound=recording.sound,
            mouths=recording.mouths,
            times=decoder.manifest.front_end.clock.times(recording.duration),
            entropy=dict(zip(scores, scores.entropy.T, strict=True)),
            weights={
                method: exponents[:, 0]
                for method, (_, exponents, *_) in fused.items()
                if exponents is not None and method not in scores
            },
            words=words,
        )
        with ReportSection(into, self.marks) as section:
            if self.number == 1:
                section.heading("Examples")
            add_example(section, f"example-{self.number}", shown)


@dataclass(frozen=True)
class ReportMouths(Step):
    """speakers: each utterance's id and speaker."""

    media: list[Result]
    speakers: Bundle[tuple[str, str]]
    synthetic: bool

    def run(self, into: Path) -> None:
        from ...report.mouth_sheets import add_mouth_sheet
        from ...report.section import ReportSection

        spoken: dict[str, list[str]] = defaultdict(list)
        for utterance, speaker in self.speakers:
            spoken[speaker].append(utterance)
        recordings = Archive(self.media)

        def middle_crop(utterance: str) -> Array:
            images = content_of(recordings.recording(utterance, ["video"]).tracks["video"])
            return images[len(images) // 2].copy()

        with ReportSection(into) as section:
            section.heading("Mouth crops" + " (synthetic)" * self.synthetic)
            for number, (speaker, utterances) in enumerate(sorted(spoken.items()), 1):
                crops = {utterance: middle_crop(utterance) for utterance in utterances}
                name = f"mouths-{number}-{file_name(speaker)[:100]}"
                add_mouth_sheet(section, name, speaker, crops, max(1, ROWS_OF_MOUTHS // len(spoken)))
