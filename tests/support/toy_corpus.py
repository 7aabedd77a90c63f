"""A synthetic corpus that trains in a second: three words, each a glide of a tone and of a drawn mouth."""

import csv

import cv2
import numpy as np
from media_files import write_media

RATE = 16_000
# The pitch in Hz, and the mouth's half width and half height, at the start and at the end.
WORDS = {
    "one": ((500, 900), (8, 24), (14, 14)),
    "two": ((1800, 1200), (24, 24), (4, 18)),
    "three": ((2400, 3000), (16, 6), (20, 6)),
}
WORD_SECONDS, PAUSE_SECONDS = 0.3, 0.16
RECIPE = """
corpus: list.csv
splits: {by: speaker, count: 3}
video: {mouth: frame, coefficients: 12, lda: 6}
model: {states: 3}
train: {passes: 2}
decode: {confidence: false, calibrate_under: []}
methods: [audio, video, fixed, agreement]
"""


def word_times(words):
    starts = PAUSE_SECONDS + (WORD_SECONDS + PAUSE_SECONDS) * np.arange(len(words))
    return [(word, start, start + WORD_SECONDS) for word, start in zip(words, starts, strict=True)]


def utter(words, seed, fps=25):
    """Its sound, and its pictures."""
    random, timed = np.random.default_rng(seed), word_times(words)
    seconds = PAUSE_SECONDS + len(words) * (WORD_SECONDS + PAUSE_SECONDS) + 0.4 * (not words)

    def track(index, rest, times):
        values = np.full(len(times), float(rest))
        for word, start, end in timed:
            inside = (times >= start) & (times < end)
            values[inside] = np.interp(times[inside], [start, end], WORDS[word][index])
        return values

    pitch = track(0, 0, np.arange(round(seconds * RATE)) / RATE) * random.uniform(0.95, 1.05)
    sound = 0.3 * np.sin(2 * np.pi * pitch.cumsum() / RATE) * (pitch > 0) + random.normal(0, 0.01, len(pitch))
    times, pictures = np.arange(round(seconds * fps)) / fps, []
    for axes in np.column_stack([track(1, 14, times), track(2, 2, times)]) + random.normal(
        0, 0.6, (len(times), 2)
    ):
        picture = random.normal(150, 4, (48, 64)).astype(np.uint8)
        pictures.append(cv2.ellipse(picture, ((32, 24), tuple(2 * np.abs(axes)), 0), 40, -1))
    return sound, pictures


def write_clip(path, words, seed=99, **form):
    sound, pictures = utter(words, seed, form.get("fps", 25))
    return write_media(path, **{"sound": sound, "pictures": pictures} | form)


def write_toy(folder, speakers=("anna", "ben", "cleo"), each=8):
    """toy.yaml, list.csv, and for each utterance a video with sound and a label file."""
    random, rows = np.random.default_rng(0), []
    for speaker in speakers:
        for number in range(each):
            name, words = f"{speaker}{number}", random.permutation(list(WORDS))[: 2 + number % 2].tolist()
            write_clip(folder / f"{name}.mkv", words, len(rows))
            lines = (f"{start * 1e7:.0f} {end * 1e7:.0f} {word}\n" for word, start, end in word_times(words))
            (folder / f"{name}.lab").write_text("".join(lines))
            rows.append({"id": name, "speaker": speaker, "audio": f"{name}.mkv", "video": f"{name}.mkv"})
            rows[-1] |= {"text": " ".join(words), "labels": f"{name}.lab"}
    write_rows(folder / "list.csv", rows)
    (folder / "toy.yaml").write_text(RECIPE)


def read_rows(path):
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def write_rows(path, rows, without=()):
    with open(path, "w", encoding="utf-8", newline="") as file:  # noqa: PTH123
        writer = csv.DictWriter(file, [key for key in rows[0] if key not in without], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def means(out="out/toy", column="accuracy"):
    """Of the clean condition, by method."""
    rows = (
        r
        for r in read_rows(f"{out}/results.csv")
        if (r["split"], r["noise"], r["video"]) == ("mean", "clean", "clean")
    )
    return {row["method"]: float(row[column]) for row in rows}


def published(out):
    """The bytes of all that users see in OUT."""
    paths = (path for path in out.rglob("*") if path.is_file() and ".avfuse" not in path.parts)
    return {str(path.relative_to(out)): path.read_bytes() for path in paths}
