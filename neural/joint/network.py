"""A network that takes the sound, the mouth and any other features together, and names the HMMs' states.

It works in steps, each with a few rows of every input.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ...base.arrays import Array

# How many steps each layer looks to either side: in each input apart, and then in their sum.
DILATIONS_APART, DILATIONS_TOGETHER = (1, 2), (1, 2, 4, 3, 1)
# How many steps the whole network looks to either side.
REACH = 1 + sum(DILATIONS_APART) + sum(DILATIONS_TOGETHER)
OUTPUTS_PER_STEP = 2
DROPOUT = 0.15

# By name, the shape of one step of each input: (rows, columns, channels) of an image, or else (columns,).
Shapes = Mapping[str, tuple[int, ...]]


def device() -> torch.device:
    """Choose the GPU where PyTorch has one, and else the CPU."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep PyTorch to one thread for a while. Work is spread over processes, and sums must not vary."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Neighbours:
    """Puts each step between an earlier and a later one. Beyond its own piece of speech, a step sees zeros.

    pieces: (steps,), the number of the piece that each step belongs to. A batch is pieces end to end.
    """

    def __init__(self, pieces: Tensor) -> None:
        self._pieces = pieces

    def __call__(self, values: Tensor, distance: int) -> Tensor:
        """Give values (steps, ..., channels) with their neighbours, as (steps, ..., 3 * channels)."""
        is_inside = self._pieces.roll(distance) == self._pieces
        is_inside[:distance] = False
        has_earlier = is_inside.to(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
        earlier, later = values.roll(distance, 0) * has_earlier, (values * has_earlier).roll(-distance, 0)
        return torch.cat([earlier, values, later], dim=-1)


class ImageEncoder(nn.Module):
    """Convolutions over a step's image and its neighbours': the mouth, or one row of frequency bands."""

    def __init__(self, shape: tuple[int, ...], width: int) -> None:
        super().__init__()
        rows, columns, channels = shape
        sizes, kernels = ((16, 32, 64), (5, 3, 3)) if rows > 1 else ((48, 64), (5, 5))
        self.layers = nn.ModuleList()
        for (before, after), kernel in zip(pairwise((3 * channels, *sizes)), kernels, strict=True):
            height = kernel if rows > 1 else 1
            self.layers.append(nn.Conv2d(before, after, (height, kernel), 2, (height // 2, kernel // 2)))
            rows, columns = (rows + 1) // 2, (columns + 1) // 2
        self.last = nn.Linear(rows * columns * sizes[-1], width)

    def forward(self, images: Tensor) -> Tensor:
        """Turn images (steps, rows, columns, channels) into vectors (steps, width)."""
        images = images.permute(0, 3, 1, 2)
        for layer in self.layers:
            images = layer(images).relu_()
        return self.last(images.permute(0, 2, 3, 1).flatten(1))


class Blocks(nn.Module):
    """Gated convolutions over time, each of which is added to its input.

    A gate multiplies, so that the lips can turn what is heard up or down.
    """

    def __init__(self, width: int, dilations: tuple[int, ...]) -> None:
        super().__init__()
        self.dilations = dilations
        self.signals, self.gates = (
            nn.ModuleList(nn.Linear(3 * width, width) for _ in dilations) for _ in range(2)
        )

    def forward(self, values: Tensor, neighbours: Neighbours) -> Tensor:
        """Map vectors (steps, width) to others of the same shape."""
        # Random numbers are dear, so dropout draws them once, and each layer takes them at another offset.
        kept = functional.dropout(torch.ones_like(values), DROPOUT, self.training)
        for signal, gate, dilation in zip(self.signals, self.gates, self.dilations, strict=True):
            context, kept = neighbours(_normalised(values), dilation), kept.roll(2 * REACH, 0)
            values = values + signal(context) * functional.silu(gate(context)) * kept
        return values


class JointNetwork(nn.Module):
    """Encodes each input on its own, adds the inputs up, and names the states from their sum."""

    def __init__(self, shapes: Shapes, states: int, width: int) -> None:
        super().__init__()
        self.states, self.width = states, width
        self.encoders = nn.ModuleDict(
            {
                name: ImageEncoder(shape, width) if len(shape) > 1 else nn.Linear(3 * shape[0], width)
                for name, shape in shapes.items()
            }
        )
        self.apart = nn.ModuleDict({name: Blocks(width, DILATIONS_APART) for name in shapes})
        self.together = Blocks(width, DILATIONS_TOGETHER)
        self.output = nn.Linear(width, OUTPUTS_PER_STEP * states)

    def forward(self, inputs: Mapping[str, Tensor], pieces: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Give the hidden vectors (steps, width) of all inputs together, and those of each input alone."""
        neighbours = Neighbours(pieces)
        apart = {
            name: self.apart[name](encoder(neighbours(inputs[name], 1)), neighbours)
            for name, encoder in self.encoders.items()
        }
        together = self.together(sum(apart.values()), neighbours)
        return _normalised(together), {name: _normalised(each) for name, each in apart.items()}

    def log_posteriors(self, inputs: Mapping[str, Array]) -> Array:
        """Give the states' log posteriors (OUTPUTS_PER_STEP * steps, states) for one recording's inputs."""
        place = self.output.weight.device
        tensors = {name: torch.from_numpy(values).to(place) for name, values in inputs.items()}
        pieces = torch.zeros(len(next(iter(inputs.values()))), dtype=torch.int32, device=place)
        with one_thread(), torch.inference_mode():
            logits = self.output(self(tensors, pieces)[0]).reshape(-1, self.states)
            return logits.log_softmax(dim=1).cpu().numpy()

    def to_arrays(self) -> dict[str, Array]:
        """Give the weights as named arrays, in half precision, which halves the model's size."""
        return {name: each.cpu().numpy().astype(np.float16) for name, each in self.state_dict().items()}

    def take(self, arrays: Mapping[str, Array], with_output: bool = True) -> None:
        """Take the weights that `to_arrays` gave. The output layer fits only the states that it learned."""
        names = [name for name in self.state_dict() if with_output or not name.startswith("output.")]
        self.load_state_dict({name: torch.from_numpy(arrays[name]) for name in names}, strict=False)


def _normalised(values: Tensor) -> Tensor:
    return functional.layer_norm(values, values.shape[-1:])
