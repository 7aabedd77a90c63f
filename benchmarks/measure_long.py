"""A ten-minute recording with its transcript, and no word times."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from media_files import write_media
from stopwatch import AVFUSE, heading, process, slower
from workload import Workload

from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound
from avfuse.scoring.alignment import count_errors

SENTENCES = 200
MOST_MEGABYTES = 2000


def measure(work: Workload, corpus: Path) -> None:
    said = {name: words[1:-1] for name, words in work.side("train").words.items()}
    paths = {name: corpus / f"{name.replace('_', '/')}.mp4" for name in said}
    names = sorted(said, key=lambda name: name[::-1])
    joined, short = names[:SENTENCES], names[SENTENCES : 2 * SENTENCES]
    text = tuple(word for name in joined for word in said[name])
    with TemporaryDirectory(dir=work.folder) as scratch:
        folder = Path(scratch)
        sound = np.concatenate([np.resize(read_sound(paths[name], 16_000), 48_000) for name in joined])
        clips = ([picture for _, picture in read_pictures(paths[name])] for name in joined)
        write_media(
            folder / "long.mkv",
            sound=sound,
            pictures=[clip[min(n, len(clip) - 1)] for clip in clips for n in range(75)],
        )
        rows = [("long", "long.mkv", text), *((name, paths[name], said[name]) for name in short)]
        lines = (f'{name},"{path}","{path}",{" ".join(words)}\n' for name, path, words in rows)
        (folder / "list.csv").write_text("".join(["id,audio,video,text\n", *lines]))
        (folder / "text").write_text(" ".join(text))

        heading(f"Ten minutes, with {SENTENCES} short sentences in training; peak MB, against the limit")
        recognize = "recognize out/custom/models/all long.mkv"
        for name, line in {
            "train": "train custom --corpus list.csv --set splits=all -j 1",
            "align": f"{recognize} --align text",
            "decode": f"{recognize} --labels heard",
        }.items():
            usage = process(f"{AVFUSE} {line}", folder)
            slower(f"{name}, in {usage.cpu:.0f} CPU seconds", usage.megabytes, MOST_MEGABYTES, 1)
        heard = tuple(line.split()[2] for line in (folder / "heard/long.lab").read_text().splitlines())
        print(f"    accuracy on that training recording: {count_errors(text, heard).accuracy:.1f}")
