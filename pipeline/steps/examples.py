"""The sections of the report that show recordings."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from ...base.arrays import Array
from ...base.parts import Choice
from ...frontend.conditions import Condition
from ...frontend.recording import content_of
from ...recogniser.training.transcripts import Transcript
from ..data.archives import Archive
from ..data.evaluation_set import EvaluationSet, EvaluationSide
from ..engine.tasks import Bundle, Result, Step
from .decode import method_names

ROWS_OF_MOUTHS = 5
MOST_COMMANDS = 10


@dataclass(frozen=True)
class ReportExample(Step):
    """Draws one test utterance for the report, and writes the page that `avfuse inspect` would.

    methods: all that the page shows. drawn: those of them that the figure shows.
    about: the page's line on the utterance. caveats: each mark with its sentence.
    classes: the units that are folded, each with its class.
    """

    side: EvaluationSide
    split: str
    condition: Condition
    reference: Transcript
    methods: tuple[str | Choice, ...]
    drawn: tuple[str, ...]
    about: str
    caveats: dict[str, str]
    classes: Bundle[tuple[str, str]]

    def run(self, into: Path) -> None:
        """Recognise the utterance with each method, and write its figure and its page."""
        from ...report.examples import add_example
        from ...report.inspection import format_page, page_name
        from ...report.section import ReportSection
        from ..data.illustrating import illustrate

        name, label = self.reference.id, self.condition.label
        shown = illustrate(
            EvaluationSet(self.side), self.reference, self.condition, method_names(self.methods)
        ).in_classes(dict(self.classes))
        drawn = replace(
            shown,
            heard={method: shown.heard[method] for method in self.drawn},
            weights={method: shown.weights[method] for method in self.drawn if method in shown.weights},
        )
        page = f"{page_name(name, self.condition.folder)}.html"
        title = f"{name}, from the test side of split {self.split}: {label}."
        with ReportSection(into, list(self.caveats)) as section:
            section.page(page, format_page(shown, self.about, list(self.caveats.values())))
            add_example(section, f"example-{name[-40:]}-{label}", title, drawn, page)


@dataclass(frozen=True)
class ReportMouths(Step):
    """Shows each speaker's mouth crops, and says how to look into the doubtful ones.

    speakers: each utterance's id and speaker. options: those that `avfuse inspect` needs for this variant.
    """

    media: list[Result]
    speakers: Bundle[tuple[str, str]]
    marks: tuple[str, ...]
    options: list[str]

    def run(self, into: Path) -> None:
        """Write a sheet of crops for each speaker, and the commands that play the doubtful ones."""
        from ...report.inspection import inspect_command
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
            rows = max(2, ROWS_OF_MOUTHS // len(spoken))
            doubtful = [
                name
                for speaker, utterances in sorted(spoken.items())
                for name in add_mouth_sheet(section, speaker, utterances, crops_of, rows)
            ]
            section.text(
                "To play an utterance's crops, from a test or a training side, run this with its id in the "
                "folder of this report" + (". These are doubtful:" if doubtful else ":")
            )
            named = doubtful[:MOST_COMMANDS] or [spoken[min(spoken)][0]]
            section.text("\n".join(inspect_command(name, self.options) for name in named), "code")
