"""The settings of `agreement`. A model stores them, so changing a default changes no stored model."""

from dataclasses import dataclass

Range = tuple[float, float]


@dataclass(frozen=True)
class Constants:
    moment_seconds: float = 0.15
    short_seconds: float = 0.5
    stretch_seconds: float = 3.0
    # Scores move together, so every few states are enough to see them change.
    states_watched: int = 32
    # Frames are not independent, so plain posteriors are far too sure of themselves to be compared.
    sharpness: float = 0.125
    # One frame of flat contradiction must not outweigh a word's worth of agreement.
    least_agreement: float = 1e-3
    # Added before the logarithms of the misfit and of the change.
    misfit_floor: float = 0.5
    change_floor: float = 1e-3
    # From sound to broken, in steps from the clean median to the clean decile, and those steps' limits.
    broken: Range = (2.5, 4.0)
    misfit_steps: Range = (0.2, 0.4)
    change_steps: Range = (0.6, 1.0)
    # A fault spills into the frames around it, through derivatives and splicing.
    spill_seconds: float = 0.1
    # How strongly the better fit wins where all streams are broken.
    last_resort: float = 4.0
    # From trusted to doubted, in deviations from clean speech.
    doubt: Range = (2.5, 4.0)
    # From no witness to a good one: the clean agreement of two streams, in its own deviations.
    witness: Range = (1.5, 3.0)
    # How much of its lead excuses a stream, and by how much less if it has a good witness.
    excuse: Range = (0.5, 0.4)
    # Innocence falls so fast with suspicion, and lost weight goes to the others by this power of it.
    blame: float = 2.0
    inheritance: float = 4.0
    # A doubted stream keeps largest_share x kept ** power, and all of its weight where nearly all is kept.
    largest_share: float = 0.6
    power: float = 1.2
    nearly_all: Range = (0.75, 1.0)
    most_kept: float = 1.5
    # Without a witness, a stream's odds fall by e in so many deviations; faster where it starts far ahead.
    deviations_per_fall: float = 3.0
    fall_with_lead: Range = (0.6, 0.4)
    # No stream starts from nothing, or it could never take over.
    least_weight: float = 0.01
    # Of `agreement-sum`: soundness falls so many times slower than the odds, down to this sum.
    soundness_delay: float = 3.0
    least_sum: float = 0.5
    # The share of a doubted stream's leaning that is taken out, as it loses this range of its weight.
    leaning_removed: float = 0.7
    weight_lost: Range = (0.02, 0.5)
    least_occupancy: float = 1e-4
