"""Training on long takes that have only text, beside training on the same sentences one to a row."""

from pathlib import Path
from tempfile import TemporaryDirectory

from stopwatch import AVFUSE, process
from takes import rows_of, sentences_of, write_list, write_take

TESTED = 100
# Sentences in all, and in each take.
CORPORA = ((210, 7), (60, 60))
RUN = (
    "run custom --set 'splits={train: train.txt, test: test.txt, unseen_words: score}' "
    "--set 'methods=[audio, video, agreement]' -j 1"
)


def measure(data: Path, work: Path) -> None:
    sentences = sentences_of(data / "grid")
    tested = [each.row for each in sentences[-TESTED:]]
    print(f"\nWord accuracy on {TESTED} other sentences: audio, video, agreement; CPU seconds and peak MB")
    for count, size in CORPORA:
        with TemporaryDirectory(dir=work) as scratch:
            folder = Path(scratch)
            takes = [
                write_take(folder / f"take{at}", sentences[at : at + size]) for at in range(0, count, size)
            ]
            for name, rows in (
                ("one to a row", [s.row for s in sentences[:count]]),
                (f"{size} to a row", takes),
            ):
                write_list(folder / "list.csv", [*rows, *tested])
                for side, own in ("train", rows), ("test", tested):
                    (folder / f"{side}.txt").write_text("\n".join(row[0] for row in own))
                usage = process(f"{AVFUSE} {RUN} --corpus list.csv --out {len(rows)}", folder)
                results = rows_of(folder / f"{len(rows)}/results.csv")
                figures = {row["method"]: f"{float(row['accuracy']):6.1f}" for row in results}.values()
                print(
                    f"{count:4} sentences, {name:14}",
                    *figures,
                    f"{usage.cpu:6.0f}{usage.megabytes:6.0f}",
                    flush=True,
                )
