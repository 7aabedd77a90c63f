"""Training a whole system in one call. A recipe's run takes the same steps, as tasks that it caches."""

from collections.abc import Mapping, Sequence

from ...base.parts import FUSION_METHODS
from ...frontend.extractor import StreamSetup
from ...frontend.recording import Recording
from ...frontend.settings import Streams, TrainingSize
from ...fusion.method import family
from ...hmm.compensation.settings import Compensation
from ...hmm.search.graph import Lexicon
from ..folder import TYING_FILE, Manifest, scorer_file, stream_file
from ..language import USUAL_WEIGHTS, Language, WordWeights
from ..system import System
from .inventory import has_times
from .settings import Reestimation, Refinement, Topology
from .streams import learn_stream
from .trainer import Trainer
from .training_set import DataSettings, TrainingSet
from .transcripts import Transcript
from .word_times import find_word_times


def train_system(
    transcripts: Sequence[Transcript],
    recordings: Mapping[str, Recording],
    streams: Streams,
    topology: Topology = Topology(),  # noqa: B008
    refinement: Refinement = Refinement(),  # noqa: B008
    reestimation: Reestimation = Reestimation(),  # noqa: B008
    lexicon: Lexicon | None = None,
    language: Language = Language(),  # noqa: B008
    weights: WordWeights = USUAL_WEIGHTS,
) -> System:
    """Train a system for a `Recogniser`. Nothing is held out, so no fusion method is calibrated.

    recordings: by the transcripts' ids. lexicon: for phone models; without it, each word is one model.
    """
    streams = streams.settled(TrainingSize(sum(len(each.words) for each in transcripts), len(transcripts)))
    sections, settings = streams.all_streams(), DataSettings(streams.clock, topology)
    setups = [StreamSetup.of(streams, name) for name in sections]
    data = TrainingSet(transcripts, lambda name, _: recordings[name], settings, lexicon)
    if not has_times(transcripts):
        times = find_word_times(data, setups, reestimation)
        data = TrainingSet(transcripts, lambda name, _: recordings[name], settings, lexicon, times)
    learned = [learn_stream(data, s, sections[s.name].projection, len(setups) > 1)[0] for s in setups]

    trainer = Trainer(data, learned, reestimation, refinement)
    trained = trainer.train()
    arrays = {stream_file(each.setup.name): each.learned for each in learned}
    scorers = {name: each.scoring.choice for name, each in sections.items()}
    for name, found in trainer.learn_scorers(trained, scorers, settings.seed):
        arrays[scorer_file(scorers[name].name, name)] = found

    methods = (FUSION_METHODS[name] for name in FUSION_METHODS.names())
    fusion = {family(each): dict(each.choose().settings) for each in methods if each.is_built_in}
    compensation = Compensation() if streams.compensated_tracks else None
    manifest = Manifest(
        synthetic=False, front_end=streams, beam=None, compensation=compensation, fusion=fusion
    )
    lexicon, choices = trainer.transcripts.lexicon, language.choices(each.text for each in transcripts)
    graph, of_language = language.sentences(lexicon, choices, weights, TYING_FILE in trainer.learned)
    return System(manifest, trained.models, lexicon, graph, arrays | trainer.learned | of_language)
