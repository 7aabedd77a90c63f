"""The sections of the report that show recordings."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ...base.arrays import Array
from ...base.parts import Choice
from ...frontend.recording import content_of
from ...recogniser.training.transcripts import Transcript
from ..data.archives import Archive
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..engine.tasks import Bundle, Result, Step
from .decode import method_names

ROWS_OF_MOUTHS = 5


@dataclass(frozen=True)
class ReportExample(Step):
    side: EvaluationSide
    name: str
    title: str
    reference: Transcript
    methods: tuple[str | Choice, ...]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.examples import add_example
        from ...report.section import ReportSection
        from ..data.illustrating import illustrate

        data = EvaluationSet(self.side)
        scores, methods = data.scores(self.reference.id), method_names(self.methods)
        with ReportSection(into, self.marks) as section:
            add_example(section, self.name, illustrate(data, scores, self.reference, methods, self.title))


@dataclass(frozen=True)
class ReportMouths(Step):
    """speakers: each utterance's id and speaker."""

    media: list[Result]
    speakers: Bundle[tuple[str, str]]
    marks: tuple[str, ...]

    def run(self, into: Path) -> None:
        from ...report.mouth_sheets import add_mouth_sheet
        from ...report.section import ReportSection

        spoken: dict[str, list[str]] = defaultdict(list)
        for utterance, speaker in self.speakers:
            spoken[speaker].append(utterance)
        recordings = Archive(self.media)

        def crops_of(utterance: str) -> Array:
            return content_of(recordings.recording(utterance, ["video"]).tracks["video"])

        with ReportSection(into, self.marks) as section:
            section.heading("Mouth crops")
            for speaker, utterances in sorted(spoken.items()):
                add_mouth_sheet(section, speaker, utterances, crops_of, max(2, ROWS_OF_MOUTHS // len(spoken)))
