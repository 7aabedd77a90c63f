"""The commands, from Python."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..base.errors import raise_faults
from ..pipeline.starting import start_batch
from ..recipe.text import as_settings
from ..scoring.paired import Comparison
from .results import Results

if TYPE_CHECKING:
    from ..recogniser.aligning.alignment import Alignment

_LOG = logging.getLogger("avfuse")


def run(
    recipe: str | Path,
    *,
    corpus: str | Path | None = None,
    out: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    plugins: Iterable[str | Path] = (),
    split: int | str | None = None,
    jobs: int | None = None,
    cluster: str | Path | None = None,
    report: bool = True,
) -> Results:
    """Run a recipe and return its results, as `avfuse run` does.

    settings: by dotted key, as `--set` takes them. report: also write the report and its figures.
    Notes and progress go to the logger "avfuse". A fault raises AvfuseError.
    """
    with start_batch(
        _Log(),
        [str(recipe)],
        Path(corpus) if corpus else None,
        Path(out) if out else None,
        as_settings(settings or {}),
        None if split is None else str(split),
        jobs,
        str(cluster) if cluster else None,
        list(map(Path, plugins)),
    ) as batch:
        batch.run("score")
        tested = batch.gather(report)
    return Results.load(batch.store.out) if tested else Results(batch.store.out, [])


def adapt(model: str | Path, listed: str | Path, to: str | Path, picture_rate: float | None = None) -> Path:
    """Copy a model and adapt it to the speaker of a CSV list, as `avfuse adapt` does. Returns its folder."""
    from ..pipeline.adapting import adapt_model  # It loads the kernels.

    _LOG.info(adapt_model(Path(model), Path(listed), Path(to), picture_rate))
    return Path(to)


def align(
    corpus: str | Path,
    to: str | Path,
    *,
    dictionary: str | Path | None = None,
    model: str | Path | None = None,
    segments: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    jobs: int = 1,
) -> dict[str, "Alignment"]:
    """Align a corpus and write the files, as `avfuse align` does. Returns the alignments by their ids.

    The doubtful ones come first. A fault of one recording is raised after all the others are written.
    """
    from ..pipeline.aligning.command import align_corpus  # It loads the kernels.

    model, segments = Path(model) if model else None, Path(segments) if segments else None
    options = as_settings(settings or {}), overwrite, jobs, _LOG.warning
    done = align_corpus(Path(corpus), Path(to), dictionary, model, segments, *options)
    _LOG.info(done.summary)
    raise_faults(done.faults)
    return done.alignments


def import_htk(
    files: str | Path | Iterable[str | Path],
    *,
    config: str | Path | Iterable[str | Path],
    dictionary: str | Path,
    to: str | Path,
    rate: int | None = None,
    silence: str | None = None,
    grammar: str | Path | None = None,
    network: str | Path | None = None,
    language_model: str | Path | None = None,
    scale: float | None = None,
    penalty: float | None = None,
) -> Path:
    """Make a model folder of HTK's models, as `avfuse import` does with these options. Returns the folder.

    files: the models' definitions, and their list if they are tied triphones.
    """
    from ..pipeline.importing import Sentences, import_model

    def paths(given: str | Path | Iterable[str | Path]) -> list[Path]:
        return [Path(given)] if isinstance(given, str | Path) else list(map(Path, given))

    sources = [Path(each) if each else None for each in (grammar, network, language_model)]
    sentences = Sentences(sources[0], sources[1], sources[2], scale, penalty)
    done, notes = import_model(
        paths(files), paths(config), Path(dictionary), Path(to), sentences, rate, silence
    )
    for note in notes:
        _LOG.warning(note)
    _LOG.info(done)
    return Path(to)


def inspect(
    out: str | Path,
    utterance: str,
    *,
    condition: str | None = None,
    variant: str | None = None,
    to: str | Path | None = None,
    corpus: str | Path | None = None,
    plugins: Iterable[str | Path] = (),
) -> Path:
    """Write the page of one utterance of a run, as `avfuse inspect` does. Returns its path."""
    from ..pipeline.inspecting import inspect_utterance

    to, corpus = Path(to) if to else None, Path(corpus) if corpus else None
    return inspect_utterance(_Log(), Path(out), utterance, condition, variant, to, corpus, plugins)


def compare(
    a: str | Path,
    b: str | Path,
    *,
    method: str | None = None,
    method_b: str | None = None,
    variant: str | None = None,
    variant_b: str | None = None,
    condition: str | None = None,
) -> Comparison:
    """Compute the paired differences of two runs, given by their folders, as `avfuse compare` does."""
    from ..pipeline.comparing import compare_runs

    return compare_runs(Path(a), Path(b), method, method_b, variant, variant_b, condition)


class _Log:
    def note(self, text: str) -> None:
        _LOG.warning(text)

    @contextmanager
    def progress(
        self, title: str, total: int, running: Callable[[], list[str]]
    ) -> Iterator[Callable[[], None]]:
        _LOG.info("%s: %d tasks", title, total)
        yield lambda: None
