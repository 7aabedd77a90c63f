"""`make scoreboard`: accuracy and CPU time of the default settings on every real corpus.

A default changes only when this shows that no corpus pays for it. docs/results.md explains the experiments.
"""

import csv
import os
import shlex
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import yaml

HERE = Path(__file__).absolute().parent
sys.path.append(str(HERE.parent))
# An installed package has its bytecode, so a checkout must be allowed to keep it too.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from corpora import METHODS, Experiment, experiments  # noqa: E402
from shares import CALIBRATION, HELD_OUT_MODELS, task_seconds  # noqa: E402
from stopwatch import AVFUSE, process  # noqa: E402

COSTS = ["CPU s", f"{CALIBRATION} %", f"{HELD_OUT_MODELS} %"]
Row = dict[str, str]


@click.command()
@click.argument("corpora", nargs=-1)
@click.option("--quick", "form", flag_value="quick", default=True, help="Test inside the training sides.")
@click.option("--full", "form", flag_value="full", help="Test on the test sides.")
@click.option("--joint", "form", flag_value="joint", help="Add the method joint, on some of the test sides.")
@click.option("--set", "settings", multiple=True, metavar="KEY=YAML", help="Try another default.")
@click.option("--store", is_flag=True, help="Keep these figures as the ones to compare with.")
@click.option("--keep", is_flag=True, help="Use the caches of the last run. The CPU times then mean little.")
@click.option("--data", default="../shared/data", type=click.Path(exists=True, path_type=Path))
@click.option("--work", default="build/scoreboard", type=click.Path(path_type=Path), help="Scratch folder.")
@click.option("-j", "--jobs", default=2, help="Corpora at a time.")
def main(
    corpora: tuple[str, ...],
    form: str,
    settings: tuple[str, ...],
    store: bool,
    keep: bool,
    data: Path,
    work: Path,
    jobs: int,
) -> None:
    """Run all corpora, or these. In brackets is each figure's difference from the stored one."""
    methods = [*METHODS, "joint"] if form == "joint" else METHODS
    (work := work.absolute() / form).mkdir(parents=True, exist_ok=True)
    known = experiments(data.resolve(), work, form)
    if unknown := set(corpora) - known.keys():
        raise click.UsageError(f"there is no corpus {min(unknown)}. The corpora are {', '.join(known)}.")
    if store and (settings or keep):
        raise click.UsageError("--store keeps only a fresh run of the defaults.")

    def of_corpus(name: str) -> list[Row]:
        if not keep:
            shutil.rmtree(work / name, ignore_errors=True)
        (work / name).mkdir(exist_ok=True)
        return [row for experiment in known[name] for row in measured(experiment, work / name, settings)]

    with ThreadPoolExecutor(jobs) as pool:
        rows = [row for some in pool.map(of_corpus, corpora or known) for row in some]
    stored = {_key(row): row for row in _read(path)} if (path := HERE / f"{form}.csv").is_file() else {}
    print(table(rows, stored, methods))
    if store:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(
                file, ["experiment", "condition", "words", *methods, *COSTS], lineterminator="\n"
            )
            writer.writeheader()
            writer.writerows((stored | {_key(row): row for row in rows}).values())


def measured(experiment: Experiment, folder: Path, settings: tuple[str, ...]) -> list[Row]:
    """Run it, and give a row for each condition. The first has the CPU time of the whole commands."""
    options = ["-j", "1", "--plugin", str(HERE / "tones.py"), *(f"--set={each}" for each in settings)]
    seconds, words, right, tasks = 0.0, Counter(), Counter(), Counter()
    for number, (recipe, splits) in enumerate(experiment.runs, 1):
        (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe), encoding="utf-8")
        line = f"recipe.yaml --out out-{number} {shlex.join(options)}"
        for split in [f"--split {each}" for each in splits] if splits else [""]:
            seconds += process(f"{AVFUSE} decode {line} {split}", folder).cpu
        seconds += process(f"{AVFUSE} score {line} {split}", folder).cpu
        tasks += task_seconds(
            folder / "recipe.yaml", folder / f"out-{number}", settings, HERE / "tones.py", splits
        )
        results = _read(folder / f"out-{number}/results.csv")
        if missing := {str(each) for each in splits or ()} - {row["split"] for row in results}:
            sys.exit(f"error: {experiment.name}: split {min(missing)} is missing.\nRun it again, unchanged.")
        for row in results:
            if row["split"] != "mean":
                words[key := (_condition(row), row["method"])] += int(row["N"])
                right[key] += int(row["H"]) - int(row["I"])
    costs = {"CPU s": f"{seconds:.0f}"}
    for wanted in (CALIBRATION, HELD_OUT_MODELS):
        share = sum(time for (purpose, _), time in tasks.items() if purpose == wanted) / tasks.total()
        costs[f"{wanted} %"] = f"{100 * share:.0f}"
    parts = (
        f"{'held-out ' * bool(purpose)}{kind} {time:.1f}" for (purpose, kind), time in tasks.most_common(9)
    )
    print(f"{experiment.name}, CPU s: {', '.join(parts)}", file=sys.stderr)
    rows: dict[str, Row] = {}
    for (condition, method), count in words.items():
        row = {"experiment": experiment.name, "condition": condition, "words": str(count)}
        row |= {} if rows else costs
        rows.setdefault(condition, row)[method] = f"{100 * right[condition, method] / count:.1f}"
    return list(rows.values())


def table(rows: list[Row], stored: dict[tuple[str, str], Row], methods: list[str]) -> str:
    """In Markdown. `lead` is that of the last method over the best of the others."""
    lines = [["experiment", "condition", "words", *methods, "lead", *COSTS]]
    for row in rows:
        *others, last = (row.get(method) for method in methods)
        lead = f"{float(last) - max(map(float, filter(None, others))):+.1f}" if last else ""
        old = stored.get(_key(row), {})
        figures, costs = ([_beside(row.get(key), old.get(key)) for key in keys] for keys in (methods, COSTS))
        lines.append(
            [row["experiment"] if costs[0] else "", row["condition"], row["words"], *figures, lead, *costs]
        )
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _beside(figure: str | None, stored: str | None) -> str:
    if figure and stored and figure != stored:
        return f"{figure} ({float(figure) - float(stored):+.{int('.' in figure)}f})"
    return figure or ""


def _condition(result: Row) -> str:
    if result["video"] != "clean":
        return f"video: {result['video']}"
    return f"{result['noise']} {result['snr']} dB" if result["snr"] else result["noise"]


def _key(row: Row) -> tuple[str, str]:
    return row["experiment"], row["condition"]


def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    main()
