"""`recognize` with a robust model of GRID that lacks two words: confidences, rejection, and live decoding."""

import csv
import shlex
import subprocess
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from threading import Thread

import av
import numpy as np
from media_files import write_media
from stopwatch import AVFUSE, HAS_HTK, faster, heading, in_turns, process, run, slower
from workload import Workload

from avfuse.api import Mouths, RecognisedWord, Recogniser, Recording, Sound, add_noise
from avfuse.features.audio.noise import taps, white
from avfuse.features.media.pictures import read_pictures
from avfuse.features.media.sound import read_sound
from avfuse.pipeline.export import write_streams
from avfuse.scoring.alignment import align, count_errors

RATE, SAMPLES, PICTURES = 16_000, 48_000, 75
UNKNOWN = {"green", "seven"}
THRESHOLD, LIVE_SENTENCES, LONG_SENTENCES = 0.5, 20, 200

Text = tuple[str, ...]


def measure(work: Workload, corpus: Path) -> None:
    train, test = (
        {name: words[1:-1] for name, words in work.side(side).words.items()} for side in ("train", "test")
    )
    (folder := work.folder / "listening").mkdir(exist_ok=True)
    with (folder / "list.csv").open("w", newline="") as file:
        paths = {name: corpus / f"{name.replace('_', '/')}.mp4" for name in (*train, *test)}
        rows = (
            (paths[name], paths[name], " ".join(said))
            for name, said in train.items()
            if not UNKNOWN & {*said}
        )
        csv.writer(file).writerows([("audio", "video", "text"), *rows])
    (folder / "model.yaml").write_text(
        "{include: [grid, robust], corpus: {format: list, path: list.csv}, splits: all}"
    )
    run(f"{AVFUSE} train model.yaml --out out", folder)
    model, sentences = folder / "out/models/all", {paths[name]: said for name, said in test.items()}
    judge(Recogniser.load(model), sentences, read_sound(corpus.parent / "noise/cafeteria.wav", RATE))
    against_hvite(Recogniser.load(model), sentences, folder)
    listen(model, {path: said for path, said in sentences.items() if not UNKNOWN & {*said}}, folder)


def against_hvite(model: Recogniser, paths: Iterable[Path], folder: Path) -> None:
    """Both start from features. HVite's are clean, where its beam saves most, and ours are noisy."""
    noisy, random, names = [], np.random.default_rng(0), []
    for clip in map(model.read, paths):
        names.append(f"{len(names)}.htk")
        write_streams(folder / names[-1], list(model.features(clip).values()), model.frame_rate)
        sound = Sound(add_noise(clip.sound.samples, white(len(clip.sound.samples), random), 10), RATE)
        noisy.append(model.features(Recording(clip.duration, {**clip.tracks, "audio": sound})))
    (folder / "test.scp").write_text("".join(f"{name}\n" for name in names))
    line = "HVite -t 250 -H @/hmms.mmf -S test.scp -w @/network.slf -i rec.mlf @/dict @/hmmlist"
    ours, htk = in_turns(
        lambda: [model.words(model.fuse(model.scores_of(features), "fixed")) for features in noisy],
        lambda: HAS_HTK and run(line.replace("@", "out/models/all"), folder),
    )
    heading("CPU seconds")
    faster(
        "decoding with compensation, against HVite without", ours.seconds, htk.seconds if HAS_HTK else None, 1
    )


def judge(model: Recogniser, sentences: dict[Path, Text], cafeteria: np.ndarray) -> None:
    clips, random = [(model.read(path), said) for path, said in sentences.items()], np.random.default_rng(1)

    def babble(length: int) -> np.ndarray:
        return cafeteria.take(random.integers(len(cafeteria)) + np.arange(length), mode="wrap")

    def changed(
        clip: Recording, change: Callable[[np.ndarray], np.ndarray], still: bool = False
    ) -> Recording:
        times, images = clip.mouths
        mouths = Mouths(times, images[np.arange(len(times)) % 5] if still else images)
        return Recording(clip.duration, {"audio": Sound(change(clip.sound.samples), RATE), "video": mouths})

    noisy = [(changed(clip, lambda s: add_noise(s, babble(len(s)), 0)), said) for clip, said in clips]
    for method in ("agreement", "audio"):
        print(f"\n{method}: percent, at a confidence of {THRESHOLD}")
        for name, heard in (("clean", clips), ("cafeteria at 0 dB", noisy)):
            _confidences(name, [(said, model.recognize(clip, method).words) for clip, said in heard])
        for name, sound in (
            ("cafeteria", lambda s: babble(len(s))),
            ("synthetic taps", lambda s: taps(len(s), RATE, random)),
        ):
            found = [model.recognize(changed(clip, sound, still=True), method).words for clip, _ in clips]
            print(f"  {name} alone: {_percent(map(bool, found))} of the clips give words")


def _confidences(name: str, results: list[tuple[Text, list[RecognisedWord]]]) -> None:
    known, unknown = [], []
    for said, words in results:
        confidences = iter(word.confidence for word in words)
        for spoken, heard in align(said, tuple(word.word for word in words)):
            confidence = next(confidences) if heard else 0.0
            if spoken in UNKNOWN:
                unknown.append(confidence)
            elif heard and not UNKNOWN & {*said}:
                known.append((confidence, spoken == heard))
    confidence, right = np.array(known).T
    bins = np.minimum(confidence * 10, 9).astype(int)
    print(
        f"  {name}: sentences lost {_percent(not words for _, words in results)}; "
        f"calibration error {100 * np.abs(np.bincount(bins, confidence - right)).sum() / len(right):.1f}; "
        f"rejected: right {_percent(confidence[right == 1] < THRESHOLD)}, "
        f"wrong {_percent(confidence[right == 0] < THRESHOLD)}, "
        f"unknown {_percent(np.array(unknown) < THRESHOLD)}"
    )


def _percent(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return f"{100 * np.mean(listed):.1f} (of {len(listed)})"


def listen(model: Path, sentences: dict[Path, Text], folder: Path) -> None:
    def joined(name: str, paths: list[Path]) -> Text:
        sound = np.concatenate([np.resize(read_sound(path, RATE), SAMPLES) for path in paths])
        clips = {path: [picture for _, picture in read_pictures(path)] for path in set(paths)}
        pictures = [clips[path][min(n, len(clips[path]) - 1)] for path in paths for n in range(PICTURES)]
        write_media(folder / name, sound=sound, pictures=pictures, audio_codec="aac", audio_bit_rate=64_000)
        return tuple(word for path in paths for word in sentences[path])

    joined("short.mkv", [*sentences][:LIVE_SENTENCES])
    long = joined("long.mkv", list(islice(cycle(sentences), LONG_SENTENCES)))
    recognize, seconds = f"{AVFUSE} recognize {shlex.quote(str(model))}", len(long) / 6 * SAMPLES / RATE
    lines = run(f"{recognize} {shlex.join(map(str, sentences))}", folder).splitlines()
    errors = sum(
        count_errors(said, tuple(line.split("\t")[1].split())).errors
        for said, line in zip(sentences.values(), lines, strict=True)
    )
    print(f"\nAccuracy clip by clip: {100 - 100 * errors / 6 / len(sentences):.1f}")
    for name, option, column in (("as a file", "", 1), ("live", "--live", 2)):
        heading(f"{seconds:.0f} s, {name}")
        usage, of_short = (
            process(f"sh -c {shlex.quote(f'{recognize} {option} {size}.mkv > {size}.txt')}", folder)
            for size in ("long", "short")
        )
        slower("CPU seconds, against its length", usage.cpu, seconds, 1 / 3)
        slower("peak MB, against a minute's", usage.megabytes, of_short.megabytes)
        heard = [
            word
            for line in (folder / "long.txt").read_text().splitlines()
            for word in line.split("\t")[column].split()
        ]
        print(f"    accuracy: {count_errors(long, tuple(heard)).accuracy:.1f}")
    delays = _delays(f"{recognize} --live -", folder / "short.mkv")
    print(
        f"    in real time, a word comes {np.median(delays):.2f} s after its end; at most {max(delays):.2f}"
    )


def _delays(command: str, path: Path) -> list[float]:
    """The stream is sent at its own pace. The first seconds go to starting the program, and do not count."""
    with subprocess.Popen(
        shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as program:
        began = time.monotonic()

        def send() -> None:
            with (
                av.open(str(path)) as source,
                av.open(program.stdin, "w", "nut", options={"flush_packets": "1"}) as sink,
            ):
                tracks = {each.index: sink.add_stream_from_template(each) for each in source.streams}
                for packet in sorted(
                    (each for each in source.demux() if each.size), key=lambda each: each.dts * each.time_base
                ):
                    time.sleep(
                        max(
                            0,
                            began
                            + (packet.dts + (packet.duration or 0)) * packet.time_base
                            - time.monotonic(),
                        )
                    )
                    packet.stream = tracks[packet.stream.index]
                    sink.mux(packet)
            program.stdin.close()

        Thread(target=send).start()
        ends = ((float(line.split()[1]), time.monotonic() - began) for line in program.stdout)
        return [now - end for end, now in ends if end > 6]
