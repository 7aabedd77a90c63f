"""The network A against scikit-learn's MLPClassifier: the same shape, batches, momentum and epochs."""

import warnings
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from stopwatch import faster, heading, in_turns, same
from workload import Workload

from avfuse.neural.architectures import ARCHITECTURES, SOUND
from avfuse.neural.descent import Descent, Trainer

# The sizes of one fold of grid-letters. The time does not depend on the values.
SAMPLES, CLASSES, REPEATS, EPOCHS = 1360, 33, 5, 100
DESCENT = Descent(rate=0.03, momentum=0.9, decay=0.003, batch=128)


def measure(_: Workload, __: Path) -> None:
    random = np.random.default_rng(0)
    labels = random.integers(CLASSES, size=(2, SAMPLES))
    inputs = np.float32(
        0.3 * random.normal(size=(CLASSES, SOUND))[labels] + random.normal(size=(2, SAMPLES, SOUND))
    )

    def ours() -> float:
        trainer = Trainer(network := ARCHITECTURES["A"].new(CLASSES, REPEATS, random), DESCENT, random)
        for _ in range(EPOCHS):
            trainer.epoch(inputs[0], labels[0])
        return (network.log_posteriors(inputs[1].T).argmax(axis=1) == labels[1]).mean()

    def theirs(seed: int) -> float:
        peer = MLPClassifier(
            (40,),
            "tanh",
            solver="sgd",
            alpha=DESCENT.decay * DESCENT.batch,
            batch_size=DESCENT.batch,
            learning_rate_init=DESCENT.rate,
            momentum=DESCENT.momentum,
            nesterovs_momentum=False,
            max_iter=EPOCHS,
            n_iter_no_change=EPOCHS,
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return peer.fit(inputs[0], labels[0]).score(inputs[1], labels[1])

    heading(f"{REPEATS} networks, {EPOCHS} epochs, CPU seconds")
    (our_time, our_rate), (their_time, their_rate) = in_turns(
        ours, lambda: np.mean([*map(theirs, range(REPEATS))])
    )
    faster("backpropagation, against MLPClassifier", our_time, their_time, 2.5)
    same("share classified correctly differs by", abs(our_rate - their_rate), tolerance=0.03)
