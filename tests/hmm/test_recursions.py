"""Forward-backward and Viterbi against a walk along every path."""

import math

import numpy as np
import pytest
from hmm_toy import GRAPHS, LEXICON, component_scores, every_path, exact_scores, random_models, random_streams
from scipy.special import logsumexp, softmax

from avfuse.base.errors import AvfuseError
from avfuse.hmm.model.state_table import StateTable
from avfuse.hmm.search.graph import transcript, word_loop
from avfuse.hmm.search.network import compile_network
from avfuse.hmm.search.viterbi import best_path
from avfuse.hmm.training.statistics import Statistics, accumulate

FRAMES = 6
EXPONENTS = (0.7, 0.4)


class Task:
    """spread: of means and frames. At 12, the scores in one frame lie thousands apart."""

    def __init__(self, graph, spread=1.0, frames=FRAMES):
        self.graph, self.models = graph, random_models(spread=spread)
        self.table, self.streams = StateTable(self.models), random_streams(frames, spread=spread)
        self.network = compile_network(graph, LEXICON, self.table)
        self.scores = np.tensordot(EXPONENTS, exact_scores(self.models, self.streams), 1)

    def paths(self):
        """All paths, the number of each one's state in each frame, and each one's score."""
        paths = every_path(self.graph, self.models, FRAMES)
        states = np.array([[self.table.states[state] for state in path[1]] for path in paths])
        return paths, states, self.scores[np.arange(FRAMES), states].sum(axis=1) + [p[3] for p in paths]

    def statistics(self, beam=math.inf):
        statistics = Statistics.empty(self.table)
        return accumulate(statistics, self.table, self.network, self.streams, EXPONENTS, beam), statistics


@pytest.mark.parametrize("spread", [1, 12])
@pytest.mark.parametrize("name", GRAPHS)
def test_forward_backward_sums_over_every_path(name, spread):
    task = Task(GRAPHS[name], spread)
    paths, states, totals = task.paths()
    total, statistics = task.statistics()
    assert total == pytest.approx(logsumexp(totals), rel=1e-6)

    uses = np.zeros(len(statistics.transitions) - 1)
    for (_, _, steps, _), share in zip(paths, softmax(totals), strict=True):
        for hmm, row, column in steps:
            uses[task.table.first_cell[hmm.transitions] + row * (len(hmm.states) + 2) + column] += share
    np.testing.assert_allclose(statistics.transitions[:-1], uses, atol=1e-4)

    occupancy = np.tensordot(softmax(totals), np.eye(len(task.table.states))[states], 1)
    for emissions, frames, moments in zip(task.table.streams, task.streams, statistics.moments, strict=True):
        shares = np.vstack(
            [
                occupancy[:, state] * softmax(component_scores(mixture, frames), axis=0)
                for state, mixture in enumerate(emissions.mixtures)
            ]
        )
        centred = frames - emissions.centre
        expected = shares @ np.column_stack([centred**2, centred, np.ones(FRAMES)])
        np.testing.assert_allclose(moments, expected, atol=1e-4 * spread**2)


@pytest.mark.parametrize("spread", [1, 12])
@pytest.mark.parametrize("name", GRAPHS)
def test_viterbi_finds_the_best_of_all_paths(name, spread):
    task = Task(GRAPHS[name], spread)
    paths, states, totals = task.paths()
    found = best_path(task.network, task.table, task.scores)
    assert found.score == pytest.approx(totals.max(), abs=1e-9)
    tied = np.flatnonzero(totals > totals.max() - 1e-9)
    assert (tuple(span.word for span in found.words()), found.states().tolist()) in [
        (paths[index][0], states[index].tolist()) for index in tied
    ]
    assert [span.start for span in found.words()] == [0, *(span.end for span in found.words()[:-1])]


def test_too_few_frames_give_no_path_and_add_nothing():
    task = Task(transcript("aaaa"))
    total, statistics = task.statistics()
    assert (total, statistics.frames, statistics.moments[0].any()) == (-math.inf, 0, False)
    assert best_path(task.network, task.table, task.scores) is None


def test_a_loop_that_takes_no_frame_is_refused():
    with pytest.raises(AvfuseError, match="without using a frame"):
        Task(word_loop("t"))


@pytest.mark.parametrize("spread", [1, 12])
def test_ten_thousand_frames_agree_with_a_plain_recursion(spread):
    task = Task(transcript("b"), spread, frames=10_000)
    with np.errstate(divide="ignore"):
        steps = np.log(task.models.models["b"].transitions.values)
    scores = task.scores[:, [task.table.states[state] for state in task.models.models["b"].states]]
    summed = best = steps[0, 1:3] + scores[0]
    for row in scores[1:]:
        summed = np.logaddexp.reduce(summed[:, None] + steps[1:3, 1:3]) + row
        best = (best[:, None] + steps[1:3, 1:3]).max(axis=0) + row

    total, statistics = task.statistics()
    assert total == pytest.approx(logsumexp(summed + steps[1:3, 3]), rel=1e-6)
    assert statistics.state_occupancy(task.table).sum() == pytest.approx(10_000, rel=1e-6)
    assert best_path(task.network, task.table, task.scores).score == pytest.approx(
        (best + steps[1:3, 3]).max(), rel=1e-12
    )


def test_a_beam_over_a_long_transcript_keeps_the_answer():
    words = np.random.default_rng(2).choice(["a", "b"], 300).tolist()
    task = Task(transcript(words), spread=3)
    said = [state for word in words for state in task.models.models[word].states for _ in range(4)]
    task.streams = [
        noise + np.float32([state.mixtures[s].gaussians[0].mean.values for state in said])
        for s, noise in enumerate(random_streams(len(said)))
    ]
    (total, exact), (pruned_total, pruned) = task.statistics(), task.statistics(beam=150)
    assert pruned_total == pytest.approx(total, abs=1e-6)
    np.testing.assert_allclose(pruned.moments[1], exact.moments[1], atol=1e-6)
    scores = task.table.stream_scores(task.streams).weighted(np.array(EXPONENTS))
    paths = [best_path(task.network, task.table, scores, beam) for beam in (math.inf, 150)]
    assert paths[0].words() == paths[1].words()


@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize(("cells", "beam"), [(1, np.inf), (70, np.inf), (70, 8.0)])
def test_an_utterance_taken_in_pieces_gives_the_same(name, cells, beam, monkeypatch):
    table, streams = StateTable(random_models()), random_streams(41)
    network = compile_network(GRAPHS[name], LEXICON, table)

    def everything():
        statistics = Statistics.empty(table)
        total = accumulate(statistics, table, network, streams, EXPONENTS, beam)
        path = best_path(network, table, table.scores(streams)[0], beam)
        return np.hstack(
            [total, statistics.moments[0].ravel(), statistics.transitions, path.arcs, path.totals]
        )

    whole = everything()
    monkeypatch.setattr("avfuse.hmm.kernels.recursions.CELLS_IN_A_PIECE", cells)
    np.testing.assert_allclose(everything(), whole, rtol=1e-12)
    assert (
        best_path(compile_network(transcript("a" * 21), LEXICON, table), table, table.scores(streams)[0])
        is None
    )
