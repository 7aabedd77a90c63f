"""avfuse from Python: run recipes, read results, recognise, and register parts. docs/python.md explains it.

Names are imported when they are first used, so that a plug-in does not slow down every command.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..base.errors import AvfuseError
    from ..base.parts import data_files
    from ..base.words import Word
    from ..corpus.reader import corpus_reader
    from ..corpus.utterances import Utterance
    from ..features.audio.noise import add_noise
    from ..features.video.lips import Mouths
    from ..frontend.degradation import degradation
    from ..frontend.face_tracker import face_tracker
    from ..frontend.front_end import front_end
    from ..frontend.recording import Frames, Recording, Sound
    from ..fusion.method import Fused, HeldOut, by_exponents, fusion_method
    from ..hmm.model.scores import StreamScores
    from ..recogniser.aligning.alignment import Alignment
    from ..recogniser.decoder import RecognisedWord
    from ..recogniser.recogniser import Recogniser
    from ..recogniser.recognition import Recognition
    from ..recogniser.scorer import stream_scorer
    from ..scoring.paired import Comparison, Difference
    from .results import Results, Row
    from .running import adapt, align, compare, import_htk, inspect, run

_MODULES = {
    "..base.errors": ["AvfuseError"],
    "..base.parts": ["data_files"],
    "..base.words": ["Word"],
    "..corpus.reader": ["corpus_reader"],
    "..corpus.utterances": ["Utterance"],
    "..features.video.lips": ["Mouths"],
    "..features.audio.noise": ["add_noise"],
    "..frontend.degradation": ["degradation"],
    "..frontend.face_tracker": ["face_tracker"],
    "..frontend.front_end": ["front_end"],
    "..frontend.recording": ["Frames", "Recording", "Sound"],
    "..fusion.method": ["Fused", "HeldOut", "by_exponents", "fusion_method"],
    "..hmm.model.scores": ["StreamScores"],
    "..recogniser.aligning.alignment": ["Alignment"],
    "..recogniser.decoder": ["RecognisedWord"],
    "..recogniser.recogniser": ["Recogniser"],
    "..recogniser.recognition": ["Recognition"],
    "..recogniser.scorer": ["stream_scorer"],
    "..scoring.paired": ["Comparison", "Difference"],
    ".results": ["Results", "Row"],
    ".running": ["adapt", "align", "compare", "import_htk", "inspect", "run"],
}
__all__ = [
    "Alignment",
    "AvfuseError",
    "Comparison",
    "Difference",
    "Frames",
    "Fused",
    "HeldOut",
    "Mouths",
    "RecognisedWord",
    "Recogniser",
    "Recognition",
    "Recording",
    "Results",
    "Row",
    "Sound",
    "StreamScores",
    "Utterance",
    "Word",
    "adapt",
    "add_noise",
    "align",
    "by_exponents",
    "compare",
    "corpus_reader",
    "data_files",
    "degradation",
    "face_tracker",
    "front_end",
    "fusion_method",
    "import_htk",
    "inspect",
    "run",
    "stream_scorer",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
