"""The likelihood over the passes of training."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.ticker import MaxNLocator

from .looks import look
from .section import ReportSection

# For each set of streams that were trained together: each pass's components and log likelihood.
Curves = Mapping[str, Sequence[tuple[int, float]]]
MOST_SPLITS_NAMED = 10


def add_training_curves(section: ReportSection, splits: Mapping[str, Curves]) -> None:
    """Plot the log likelihood before each Baum-Welch pass, with a curve for each split."""
    groups = next(iter(splits.values()))
    if not all(groups.values()):
        return
    section.heading("Training")
    caption = (
        "The weighted log likelihood of the training frames before each Baum-Welch pass. Each split has "
        "features of its own, so only the course of a curve matters, not its height."
    )
    with section.figure("training", caption, 0.5 + 1.6 * len(groups)) as figure:
        grid = figure.subplots(len(groups), squeeze=False)[:, 0]
        for axes, (group, passes) in zip(grid, groups.items(), strict=True):
            for position, (name, curves) in enumerate(splits.items()):
                values = [value for _, value in curves[group]]
                colour, marker, line, _ = look("", position)
                style: dict[str, Any] = {
                    "color": colour,
                    "marker": marker,
                    "linestyle": line,
                    "label": f"split {name}",
                }
                axes.plot(range(1, len(values) + 1), values, **style)
            for at in range(1, len(passes)):
                if passes[at][0] != passes[at - 1][0]:
                    axes.axvline(at + 0.5, color="#999", linewidth=0.6)
                    where = axes.get_xaxis_transform()
                    axes.text(at + 0.7, 0.02, f"{passes[at][0]} Gaussians", transform=where, fontsize=6)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set(title=group, xlabel="pass", ylabel="log likelihood per frame")
        if len(splits) <= MOST_SPLITS_NAMED:
            figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
