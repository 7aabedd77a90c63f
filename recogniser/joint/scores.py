"""The joint network at work: from a recording's senses to the states' posteriors in each frame."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from ...base.arrays import Array
from ...base.errors import AvfuseError
from ...base.parts import Learned
from ...frontend.joint.senses import STEP_RATE, Senses, network_input, resampled, row_times, rows_per_step
from ...neural.joint.network import OUTPUTS_PER_STEP, REACH, JointNetwork, Shapes, device
from ..folder import JOINT_FILE

# In steps. A longer recording is normalised and scored in blocks, so that memory stays flat.
LONGEST_BLOCK = 12 * STEP_RATE
_PRIORS, _SHAPE, _DEVIATION = "log priors", "shape of ", "deviation of "


def joint_arrays(
    network: JointNetwork, shapes: Shapes, deviations: Mapping[str, Array], priors: Array
) -> dict[str, Array]:
    """Give all that a `JointScorer` needs as named arrays. priors: (states,), of the training targets."""
    return {
        **network.to_arrays(),
        **{_SHAPE + name: np.array(shape) for name, shape in shapes.items()},
        **{_DEVIATION + name: values for name, values in deviations.items()},
        _PRIORS: np.log(priors).astype(np.float32),
    }


class JointScorer:
    """Runs a stored joint network on recordings.

    learned: what `joint_arrays` gave. states: how many the HMMs have.
    """

    def __init__(self, learned: Learned, states: int) -> None:
        self.log_priors, self._deviations = learned[_PRIORS], _named(learned, _DEVIATION)
        self._shapes = {name: tuple(shape.tolist()) for name, shape in _named(learned, _SHAPE).items()}
        try:
            self._network = JointNetwork(self._shapes, states, learned["output.weight"].shape[1])
            self._network.take(learned)
        except (RuntimeError, IndexError, ValueError):
            raise AvfuseError(f"{JOINT_FILE} does not fit the model's HMMs.\nCopy the model again.") from None
        self._network.to(device()).eval()

    def log_posteriors(self, senses: Senses, times: Array, delays: Mapping[str, Array]) -> Array:
        """Give the states' log posteriors (frames, states), at the times (frames,) of the HMMs' frames.

        senses: may lack some inputs. delays: by input, the seconds (frames,) by which it must be delayed.
        """
        senses = {name: _delayed(name, each, times, delays.get(name)) for name, each in senses.items()}
        steps = min(len(values) // rows_per_step(name) for name, values in senses.items())
        edges = np.linspace(0, steps, 2 + (steps - 1) // LONGEST_BLOCK).astype(int).tolist()
        posteriors = np.concatenate([self._block(senses, *block, steps) for block in pairwise(edges)])
        return resampled(posteriors, OUTPUTS_PER_STEP, STEP_RATE * times)

    def _block(self, senses: Senses, start: int, end: int, steps: int) -> Array:
        """Give the log posteriors of some steps, which see as far to each side as they would in the whole."""
        first, last = max(start - REACH, 0), min(end + REACH, steps)
        inputs = {name: np.zeros((last - first, *shape), np.float32) for name, shape in self._shapes.items()}
        for name, values in senses.items():
            rows = rows_per_step(name)
            inputs[name][:] = network_input(name, values[first * rows : last * rows], self._deviations)
        found = self._network.log_posteriors(inputs)
        return found[(start - first) * OUTPUTS_PER_STEP : (end - first) * OUTPUTS_PER_STEP]


def _delayed(name: str, values: Array, times: Array, seconds: Array | None) -> Array:
    if seconds is None or not seconds.any():
        return values
    rows = rows_per_step(name)
    own = row_times(len(values) // rows, rows)
    return resampled(values, rows, STEP_RATE * (own - np.interp(own, times, seconds)))


def _named(learned: Learned, prefix: str) -> dict[str, Array]:
    return {key.removeprefix(prefix): values for key, values in learned.items() if key.startswith(prefix)}
