"""HVite's --weighting: a fusion method in place of the stored stream weights."""

from collections.abc import Callable, Sequence

from ...base.arrays import Array
from ...base.errors import AvfuseError, did_you_mean
from ...base.parts import FUSION_METHODS, Choice, Instance
from ...features.audio.htk_mfcc import TICKS_PER_SECOND
from ...fusion.method import HeldOut, alone, fuse
from ...hmm.model.scores import StreamScores
from ...hmm.model.state_table import StateTable
from ...hmm.search.network import Network
from ...hmm.search.viterbi import best_words
from ...scoring.alignment import count_errors
from ..common.command import Call
from ..common.data import StreamLoader
from ..common.transcriptions import LabelFinder
from ..formats.labels import Label
from ..formats.scripts import Source, read_script
from .weighting import Scorer

# The others need Gaussians, states or a network that an HTK model set does not hold.
METHODS = [name for name in FUSION_METHODS.names() if name not in ("concatenated", "coupled", "joint")]
CALIBRATED = [name for name in METHODS if FUSION_METHODS[name].learns]
MOST_HELD_OUT = 300
_ALONE = ("audio", "video")


def fusing_scorer(
    call: Call, table: StateTable, loader: StreamLoader, network_for: Callable[[Source], Network]
) -> Scorer:
    """Make the scorer that fuses streams by the method of --weighting, calibrated if it needs that."""
    method, known = call.text("--weighting"), [*_ALONE, *METHODS]
    if method is not None and method not in known:
        way_out = f"{did_you_mean(method, known)}The methods are {', '.join(known)}"
        raise call.misuse(f'"{method}" is not a weighting', f"{way_out}.")
    if (method in CALIBRATED) != call.has("--calibrate"):
        raise call.misuse(
            f"--calibrate goes with --weighting {' or '.join(CALIBRATED)}, and they need it",
            "Give both, with a script file of clean data that the models were not trained on; or neither.",
        )
    assert method
    if len(table.streams) < 2:
        raise call.misuse("the models have one stream, so there is nothing to weight", "Remove --weighting.")
    if method in _ALONE:
        return lambda _, streams: alone(table.stream_scores(streams), _ALONE.index(method)).scores
    choice, learned, frame_rate = Choice(FUSION_METHODS.kind, method), {}, 100.0
    if method in CALIBRATED:
        script = call.paths("--calibrate")[-1]
        sources = [Source.parse(line) for line in read_script(script)]
        if not sources:
            raise AvfuseError(f"{script}: it lists no data.\nList clean utterances, one on each line.")
        frame_rate = TICKS_PER_SECOND / loader.load(sources[0])[1]
        finder = LabelFinder(call) if call.text("-w") and (call.has("-I") or call.has("-L")) else None

        def held_out(source: Source) -> HeldOut:
            scores = table.stream_scores(loader.load(source)[0], frame_rate)
            if not scores.frames:
                raise AvfuseError(f"{source.path}: it has no frames.\nRemove it from {script}.")
            if not finder:
                return HeldOut(scores, 0, None)
            return _labelled(scores, finder.find(source.name).labels, network_for(source), table)

        learned = Instance(choice).learn(list(map(held_out, sources[:: 1 + len(sources) // MOST_HELD_OUT])))
        if not finder:
            # Without labels no weights are the best, so the models' own stand in.
            stored = table.stored_exponents().mean(axis=1)
            learned["weights"] = stored.clip(min=1e-6) / stored.sum()
    instance = Instance(choice, learned)
    return lambda _, streams: fuse(instance, table.stream_scores(streams, frame_rate)).scores


def _labelled(own: StreamScores, labels: Sequence[Label], network: Network, table: StateTable) -> HeldOut:
    written = {instance.pronunciation.output for instance in network.instances}
    said = tuple(label.name for label in labels if label.name in written)

    def errors(exponents: Array, scores: StreamScores | None = None) -> list[int]:
        return [
            count_errors(said, words).errors for words in best_words(network, table, scores or own, exponents)
        ]

    return HeldOut(own, len(said), errors, said)
