"""How HVite fuses the streams' scores."""

from collections.abc import Callable, Sequence

from ...base.arrays import Array
from ...base.errors import AvfuseError, did_you_mean
from ...features.htk_mfcc import TICKS_PER_SECOND
from ...hmm.calibration import Calibration, Calibrator
from ...hmm.fusion import CALIBRATED, METHODS, Options, single
from ...hmm.lanes import best_words
from ...hmm.network import Network
from ...hmm.pool import Pool
from ...scoring.alignment import count_errors
from ..formats.scripts import Source, read_script
from .command import Call, Flag
from .data import StreamLoader
from .transcriptions import LabelFinder

WEIGHTING_FLAGS = (
    Flag("--weighting", "METHOD", f"fuse the streams by audio, video, {', '.join(METHODS)}"),
    Flag("--calibrate", "SCRIPT", "clean data that the models were not trained on, for agreement"),
)
_ALONE = ("audio", "video")

# From a network and one (frames, width) array per stream to the scores that `best_path` takes.
Scorer = Callable[[Network, Sequence[Array]], Array]


def scorer(call: Call, pool: Pool, loader: StreamLoader, network_for: Callable[[Source], Network]) -> Scorer:
    method, known = call.text("--weighting"), [*_ALONE, *METHODS]
    if method is not None and method not in known:
        way_out = f"{did_you_mean(method, known)}The methods are {', '.join(known)}"
        raise call.misuse(f'"{method}" is not a weighting', f"{way_out}.")
    if (method in CALIBRATED) != call.has("--calibrate"):
        raise call.misuse(
            f"--calibrate goes with --weighting {' or '.join(CALIBRATED)}, and they need it",
            "Give both, with a script file of clean data that the models were not trained on; or neither.",
        )
    if method is None:
        return _by_stored_weights(pool)
    if len(pool.streams) < 2:
        raise call.misuse("the models have one stream, so there is nothing to weight", "Remove --weighting.")
    if method in _ALONE:
        return lambda _, streams: single(pool.evidence(streams), _ALONE.index(method)).scores
    options = Options(
        calibration=_calibration(call, pool, loader, network_for) if method in CALIBRATED else None
    )
    return lambda _, streams: METHODS[method](pool.evidence(streams), options).scores


def _calibration(
    call: Call, pool: Pool, loader: StreamLoader, network_for: Callable[[Source], Network]
) -> Calibration:
    """With labels (-I or -L) and one network, the clean weights are the best there; else the models' own."""
    script = call.paths("--calibrate")[-1]
    sources = [Source.parse(line) for line in read_script(script)]
    if not sources:
        raise AvfuseError(f"{script}: it lists no data.\nList clean utterances, one on each line.")
    finder = LabelFinder(call) if call.text("-w") and (call.has("-I") or call.has("-L")) else None
    calibrator = Calibrator(TICKS_PER_SECOND / loader.load(sources[0])[1], len(pool.streams))
    for source in sources:
        evidence = pool.evidence(loader.load(source)[0])
        if not evidence.frames:
            raise AvfuseError(f"{source.path}: it has no frames.\nRemove it from {script}.")
        calibrator.add(evidence)
        if finder:
            network = network_for(source)
            written = {instance.pronunciation.output for instance in network.instances}
            said = tuple(label.name for label in finder.find(source.name).labels if label.name in written)
            heard = best_words(network, pool, evidence, calibrator.grid)
            calibrator.add_errors([count_errors(said, words).errors for words in heard], len(said))
    stored = pool.stored_exponents().mean(axis=1)
    return calibrator.calibration(None if finder else stored / stored.sum())


def _by_stored_weights(pool: Pool) -> Scorer:
    """Scores only the states that the network uses, which in alignment are few."""
    stored = pool.stored_exponents().astype(pool.streams[0].coefficients.dtype)

    def score(network: Network, streams: Sequence[Array]) -> Array:
        states = None if len(network.states) == len(pool.states) else network.states
        return pool.fused(pool.expand(streams), stored[:, network.states], states)

    return score
