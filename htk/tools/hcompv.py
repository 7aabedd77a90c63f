"""HCompV: gives every Gaussian of a prototype the variance, and perhaps the mean, of all the data."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.moments import Moments, mean_and_variance
from ..common.command import Call, Flag, Tool
from ..common.data import Loader
from ..common.examples import EXAMPLE_FLAGS, RENAME_FLAG, examples, write_model
from ..common.model_files import ModelFiles
from ..common.output import check_folder, write_files
from ..formats.cepstral_norms import format_norms
from ..formats.labels import speaker_in


def run(call: Call) -> None:
    """Compute the data's mean and variance: for the prototype, or with -c for each speaker."""
    if call.has("-c"):
        _write_speakers_norms(call)
        return
    files = ModelFiles(call, prototype=True)
    models, folder = files.load_one(call.operands[0]), files.folder()
    least, floor_share = (
        call.number("-v", call.settings.get("MINVARFLOOR", 0), least=0),
        call.number("-f", 0, least=0),
    )
    mean, variance = mean_and_variance(np.hstack(example.streams) for example in examples(call, files))
    if not variance.any():
        raise AvfuseError(
            f"{call.operands[0]}: fewer than two different frames were found.\nCheck the data, and -l."
        )
    variance = variance.clip(min=least)
    if not variance.all():
        raise AvfuseError(
            f"{call.operands[0]}: column {variance.argmin() + 1} of the data never varies.\n"
            "Remove the column, or give a least variance with -v."
        )

    edges = np.cumsum(models.widths)[:-1]
    means, variances = np.split(mean, edges), np.split(variance, edges)
    for state in models.states():
        for stream, mixture in enumerate(state.mixtures):
            for gaussian in mixture.gaussians:
                gaussian.variance.values = variances[stream]
                if call.has("-m") or call.settings.get("UPDATEMEANS"):
                    gaussian.mean.values = means[stream]
    floors = (
        {folder / "vFloors": _floor_macros([floor_share * some for some in variances])} if floor_share else {}
    )
    write_model(call, files, models, floors)


def _write_speakers_norms(call: Call) -> None:
    letters, loader = call.letters("-q", "m", "nmv"), Loader(call.settings)
    if not (mask := call.text("-k")):
        raise call.misuse("-c needs a mask for the speakers", "Give it with -k.")
    moments: dict[Path, Moments] = defaultdict(Moments)
    for source in call.sources(0):
        below = speaker_in(source.name, call.text("-p") or "") if call.has("-p") else ""
        frames, _, kind = loader.load(source)
        moments[Path(call.paths("-c")[-1], below, speaker_in(source.name, mask))].add(frames)
    texts = {}
    for path, own in moments.items():
        check_folder(path.parent)
        vectors = {
            name: v
            for name, v in (("MEAN", own.mean), ("VARIANCE", own.variance))
            if name[0].lower() in letters
        }
        texts[path] = format_norms(kind, own.count if "n" in letters else None, vectors).encode()
    write_files(texts)


def _floor_macros(floors: list[Array]) -> bytes:
    """Without ~o and spelled as HCompV spells them, as scripts paste this file into others."""
    return "".join(
        f"~v varFloor{stream}\n<Variance> {len(floor)}\n{''.join(f' {value:e}' for value in floor)}\n"
        for stream, floor in enumerate(floors, start=1)
    ).encode()


TOOL = Tool(
    "HCompV",
    "[prototype] data...",
    (
        Flag("-m", "", "set the means too"),
        Flag("-f", "F", "write this share of the variance to vFloors"),
        Flag("-v", "F", "least variance (0)"),
        Flag("-c", "FOLDER", "without a prototype: write each speaker's mean here"),
        Flag("-k", "MASK", "a file's speaker is what the mask's % signs match"),
        Flag("-p", "MASK", "and this names a folder within that of -c"),
        Flag("-q", "nmv", "write the number of frames, the mean, the variance (m)"),
        RENAME_FLAG,
        *EXAMPLE_FLAGS,
    ),
    run,
)
