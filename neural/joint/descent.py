"""Training the joint network by gradient descent, on batches that somebody else makes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...base.arrays import Array
from ...base.progress import tell_progress
from .network import OUTPUTS_PER_STEP, JointNetwork, Shapes, device, one_thread

RATE, MOMENTUM, DECAY = 0.007, 0.9, 0.1
# The rate rises over so many updates, and falls to zero over this last share of them.
WARMING_UPDATES, COOLING_SHARE = 20, 0.7
# The share of each target that is spread over all states.
SMOOTHING = 0.05
# The weight of the loss of an input alone.
ALONE = 0.3
# Of the polynomial that drives a matrix's singular values toward one, and how often it is applied.
NEWTON_SCHULZ, ROUNDS = (3.4445, -4.7750, 2.0315), 4


class Batch(NamedTuple):
    """Pieces of speech, end to end.

    inputs: by name, (steps, ...). pieces: (steps,), the piece of each. states: (OUTPUTS_PER_STEP * steps,).
    """

    inputs: Mapping[str, Array]
    pieces: Array
    states: Array


def new_network(shapes: Shapes, states: int, width: int, seed: int) -> JointNetwork:
    """Make a network with random weights, on the GPU if there is one. The seed decides its dropout too."""
    torch.manual_seed(seed)
    return JointNetwork(shapes, states, width).to(device())


@one_thread()
def train(
    network: JointNetwork, next_batch: Callable[[], Batch], updates: int, also_alone: Sequence[str] = ()
) -> list[float]:
    """Train a network in place to name each frame's state, and give the loss of each update.

    The sound is so much easier than the lips that the network would learn little of those. So the inputs in
    `also_alone` must also name the states by themselves, through an output layer that is then thrown away.
    """
    place = network.output.weight.device
    precision = _quickest_precision(place)
    alone = nn.Linear(network.width, network.states).to(place)
    hidden = [each for each in network.parameters() if each.ndim > 1 and each is not network.output.weight]
    rest = [
        each for each in (*network.parameters(), *alone.parameters()) if all(each is not h for h in hidden)
    ]
    muon, adam = (
        Muon(hidden, precision),
        torch.optim.AdamW(rest, RATE, (0.9, 0.98), weight_decay=DECAY, fused=True),
    )
    network.train()
    losses = []
    for update in range(updates):
        batch = next_batch()
        inputs = {name: torch.from_numpy(each).to(place, precision) for name, each in batch.inputs.items()}
        states = torch.from_numpy(batch.states).to(place, torch.int64)
        with torch.autocast(place.type, torch.bfloat16, enabled=precision == torch.bfloat16):
            together, apart = network(inputs, torch.from_numpy(batch.pieces).to(place))
            loss = _loss(network.output(together).reshape(-1, network.states), states)
            further = sum(_loss(alone(apart[name]), states[::OUTPUTS_PER_STEP]) for name in also_alone)
        (loss + ALONE * further).backward()
        rate = RATE * min((update + 1) / WARMING_UPDATES, 1, (1 - update / updates) / COOLING_SHARE)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        adam.zero_grad()
        muon.step(rate)
        losses.append(loss.item())
        tell_progress(f"update {update + 1} of {updates}, loss {losses[-1]:.2f}")
    network.eval()
    return losses


def _loss(logits: Tensor, states: Tensor) -> Tensor:
    return functional.cross_entropy(logits, states, label_smoothing=SMOOTHING)


def _quickest_precision(place: torch.device) -> torch.dtype:
    """Choose bfloat16 where the hardware multiplies it. Elsewhere it would be far slower than float32."""
    if place.type == "cpu":
        is_native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    else:
        is_native = place.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if is_native else torch.float32


class Muon:
    """Descent with momentum, in which each matrix's update is made nearly orthogonal (Jordan et al., 2024).

    It needs far fewer updates than Adam. PyTorch's own takes no convolutions, and always works in bfloat16.
    """

    def __init__(self, weights: Iterable[Tensor], precision: torch.dtype) -> None:
        self._momenta, self._precision = {each: torch.zeros_like(each) for each in weights}, precision

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update the weights by their gradients, and clear those. The rate means what it does for Adam."""
        for weights, momentum in self._momenta.items():
            assert weights.grad is not None
            momentum.lerp_(weights.grad, 1 - MOMENTUM)
            update = orthogonalised(weights.grad.lerp_(momentum, MOMENTUM).flatten(1).to(self._precision))
            size = 0.2 * max(update.shape) ** 0.5
            weights.mul_(1 - rate * DECAY).sub_(update.reshape(weights.shape), alpha=rate * size)
            weights.grad = None


def orthogonalised(matrix: Tensor) -> Tensor:
    """Give a matrix with the same singular vectors, whose singular values are all near one."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=third, alpha=fifth), matrix, beta=first
        )
    return matrix
