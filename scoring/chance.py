"""What a recogniser would score if it knew nothing of the recording but its length."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..base.seeds import generator
from .alignment import count_errors
from .outcome import Trial
from .sign_flips import sign_flip_p

SHUFFLES = 5
MOST_TRIALS = 400


def against_chance(trials: Sequence[Trial]) -> tuple[float, float]:
    """Measure by how many points of accuracy a method beats chance, and give the p-value of that lead.

    Chance is the same hypotheses, given to other utterances with as many words. So it allows for what a
    grammar and the words' frequencies give away.
    """
    random = generator("chance")
    chosen = [trials[at] for at in random.permutation(len(trials))[:MOST_TRIALS]]
    by_length: dict[int, list[Trial]] = defaultdict(list)
    for trial in chosen:
        by_length[len(trial.said)].append(trial)
    leads = []
    for trial in chosen:
        alike = by_length[len(trial.said)]
        others = [other for other in (alike if len(alike) > 1 else chosen) if other is not trial] or [trial]
        drawn = (others[at] for at in random.integers(len(others), size=SHUFFLES))
        leads.append(
            np.mean([count_errors(trial.said, other.heard).errors for other in drawn]) - trial.errors
        )
    words = max(1, sum(len(trial.said) for trial in chosen))
    return 100 * float(np.sum(leads)) / words, sign_flip_p(np.array(leads))
