"""`avfuse recognize`."""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..base.errors import AvfuseError, UsageError, raise_faults
from .batches import picture_rate_option, plugin_option

if TYPE_CHECKING:
    from ..recogniser.decoder import RecognisedWord
    from ..recogniser.recognition import Recognition

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _region(_context: click.Context, _option: click.Parameter, given: str | None) -> Any:
    if given is None or given in ("detect", "frame"):
        return given
    box = tuple(map(int, re.findall(r"\d+", given))) if re.fullmatch(r"[\[\]\d, ]+", given) else ()
    if len(box) != 4 or not min(box[2:]):
        raise click.BadParameter("give detect, frame, or x,y,width,height in pixels.")
    return box


@click.command(short_help="Recognise or align new recordings.")
@click.argument("model", type=click.Path(path_type=Path))
@click.argument("files", metavar="FILE...", nargs=-1)
@click.option(
    "--live",
    multiple=True,
    metavar="SOURCE",
    help="Listen to standard input (-) or a device, in place of files.",
)
@click.option("--method", metavar="NAME", help="A fusion method, or one stream.  [default: agreement]")
@click.option(
    "--json", "as_json", is_flag=True, help="One JSON object for each file, with times and weights."
)
@click.option(
    "--align",
    metavar="WORDS",
    help="Find the times of these words, or of those in this text file; {stem} is FILE's.",
)
@click.option("--nbest", type=click.IntRange(1, 1000), metavar="N", help="List the N likeliest texts.")
@click.option(
    "--reject",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="P",
    help="Write <unk> for a word of less confidence.",
)
@click.option("--keep-noise", is_flag=True, help="Give words even for what is more like noise than speech.")
@click.option("--textgrid", type=_FOLDER, metavar="DIR", help="Write a Praat TextGrid for each file here.")
@click.option("--labels", type=_FOLDER, metavar="DIR", help="Write an HTK label file for each file here.")
@click.option("--overwrite", is_flag=True, help="Replace TextGrids and label files that are there already.")
@click.option(
    "--stream", "streams", multiple=True, metavar="NAME=PATH", help="A stream's own file; {stem} is FILE's."
)
@click.option(
    "--mouth",
    callback=_region,
    metavar="PLACE",
    help="detect; frame, if the clips are cut to it; or x,y,width,height.",
)
@picture_rate_option
@plugin_option
def recognize(
    model: Path,
    files: tuple[str, ...],
    live: tuple[str, ...],
    method: str | None,
    as_json: bool,
    align: str | None,
    nbest: int | None,
    reject: float,
    keep_noise: bool,
    textgrid: Path | None,
    labels: Path | None,
    overwrite: bool,
    streams: tuple[str, ...],
    mouth: Any,
    picture_rate: float | None,
    plugins: tuple[Path, ...],
) -> None:
    """Recognise new recordings: for each, its path, a tab and the words.

    MODEL is a folder such as out/custom/models/all.
    """
    from ..base.files import read_text
    from ..recogniser.folder import MANIFEST_FILE
    from ..recogniser.recogniser import Recogniser

    if model.is_file() and model.name != MANIFEST_FILE:
        raise UsageError(
            f"{model}: this is a file, and the model folder is missing before it.\n"
            f"Name one first, as in: avfuse recognize out/custom/models/all {shlex.quote(str(model))}"
        )
    if bool(files) == bool(live):
        raise UsageError(
            "there must be either files or --live.\nName recordings, or give --live - for a pipe."
        )
    if live and (align is not None or nbest or textgrid or labels or streams):
        raise UsageError("--live takes no --align, --nbest, --textgrid, --labels or --stream.\nRemove it.")
    if align is not None and (nbest or reject):
        raise UsageError("--align is told the words, so it takes no --nbest or --reject.\nRemove one.")
    for given in (given for given in streams if "=" not in given):
        raise UsageError(
            f'--stream {given}: there is no "=".\nWrite it as --stream audio=sound/{{stem}}.wav.'
        )
    stems = Counter(Path(file).stem for file in set(files))
    for stem in (stem for stem, count in stems.items() if count > 1 and (textgrid or labels)):
        raise UsageError(f'several files are named "{stem}", and would share one output.\nGive them in turn.')
    text = read_text(Path(align)) if align is not None and os.path.isfile(align) else align  # noqa: PTH113
    paths = {name: path for name, _, path in (given.partition("=") for given in streams)}
    recogniser = Recogniser.load(model, plugins)
    # What is wrong with an option is said once, and not for every file.
    method = recogniser.chosen_method(method)
    recogniser.check_tracks(paths)
    if recogniser.manifest.synthetic:
        click.echo("This model was trained on the synthetic demo corpus, and knows no real speech.", err=True)

    recogniser.rejects_noise = not keep_noise
    if live:
        to_stderr = partial(click.echo, err=True)
        for word in recogniser.listen(*live, method=method, reject=reject, mouth=mouth, note=to_stderr):
            line = f"{word.start:.2f}\t{word.end:.2f}\t{word.word}\t{word.confidence:.2f}"
            click.echo(json.dumps(_plain(word), ensure_ascii=False) if as_json else line)

    faults = []
    for file in files:
        try:
            recording = recogniser.read(
                file, paths, mouth, [method] if method in recogniser.streams else None, picture_rate
            )
            if align and "{stem}" in align:
                text = read_text(Path(align.replace("{stem}", Path(file).stem)))
            heard = recogniser.recognize(recording, method, text, nbest or 0, reject)
            for note in heard.notes:
                click.echo(note, err=True)
            click.echo(_as_json(file, heard, recogniser.frame_rate) if as_json else _as_lines(file, heard))
            _save(Path(file).stem, heard, textgrid, labels, overwrite)
        except AvfuseError as error:
            faults.append(str(error))
    raise_faults(faults)


def _as_lines(file: str, heard: "Recognition") -> str:
    listed = "\n".join(f"{file}\t{text}\t{score:.2f}" for text, score in heard.alternatives)
    return listed or f"{file}\t{heard.text}"


def _plain(word: "RecognisedWord") -> dict[str, Any]:
    times = {"word": word.word, "start": round(word.start, 3), "end": round(word.end, 3)}
    return times if word.confidence is None else times | {"confidence": round(word.confidence, 3)}


def _as_json(file: str, heard: "Recognition", frame_rate: float) -> str:
    content = {
        "path": file,
        "text": heard.text,
        "method": heard.method,
        "duration": round(heard.duration, 3),
        "words": list(map(_plain, heard.words)),
        "frame_rate": frame_rate,
        "weights": {stream: weights.round(3).tolist() for stream, weights in heard.weights.items()},
        "notes": heard.notes,
    }
    if heard.phones:
        content["phones"] = [
            {"phone": p, "start": round(a, 3), "end": round(b, 3)} for p, a, b in heard.phones
        ]
    if heard.alternatives:
        content["nbest"] = [{"text": text, "score": round(score, 2)} for text, score in heard.alternatives]
    return json.dumps(content, ensure_ascii=False)


def _save(
    stem: str, heard: "Recognition", textgrid: Path | None, labels: Path | None, overwrite: bool
) -> None:
    from ..base.files import write_whole
    from ..htk.formats.labels import format_labels
    from ..pipeline.data.hypotheses import as_labels
    from ..report.textgrid import Span, format_textgrid

    tiers: dict[str, Sequence[Span]] = {"words": [word[:3] for word in heard.words]}
    tiers |= {"phones": heard.phones} if heard.phones else {}
    for folder, suffix, text in (
        (textgrid, "TextGrid", format_textgrid(tiers, heard.duration)),
        (labels, "lab", format_labels(as_labels(heard.words))),
    ):
        if folder:
            path = folder / f"{stem}.{suffix}"
            if path.exists() and not overwrite and path.read_bytes() != text.encode():
                raise AvfuseError(
                    f"{path}: it is there already, and differs.\nGive --overwrite, or another folder."
                )
            folder.mkdir(parents=True, exist_ok=True)
            write_whole(path, text)
