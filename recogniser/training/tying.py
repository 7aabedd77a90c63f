"""From monophones to triphones within words, whose states are tied by decision trees."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from ...base.arrays import Array
from ...hmm.model.parameters import ModelSet, distinct
from ...hmm.model.triphones import cloned, split_contexts, triphones
from ...hmm.search.graph import Lexicon
from ...hmm.training.trees import Limits, add_unseen, questions_from, tie_states
from ...htk.formats.trees import read_questions
from .settings import Triphones


def tied_triphones(
    monophones: ModelSet,
    lexicon: Lexicon,
    said: Iterable[str],
    settings: Triphones,
    versions: int,
    reestimate: Callable[[ModelSet, Lexicon], Array],
) -> tuple[ModelSet, Lexicon]:
    """Turn monophones into tied triphones. Gives those for every word of the lexicon, and their lexicon.

    said: the words of the training side. reestimate: trains models in place, and counts each state's
    frames.
    versions: in how many forms each utterance comes, which adds frames but no evidence.
    """
    in_context = {
        word: [way._replace(models=tuple(triphones(way.models))) for way in ways]
        for word, ways in lexicon.items()
    }
    models = cloned(
        monophones, sorted({name for word in said for way in in_context[word] for name in way.models})
    )
    occupancy = dict(zip(models.states(), reestimate(models, in_context), strict=True))
    questions = read_questions(settings.questions) if settings.questions else questions_from(monophones)
    trees = tie_states(
        models, occupancy, questions, Limits(versions * settings.gain, versions * settings.frames)
    )

    names = distinct(name for ways in in_context.values() for way in ways for name in way.models)
    add_unseen(models, trees, names)
    # Triphones with the same states go by one name, so that a large dictionary needs few models.
    first: dict[object, str] = {}
    name_of = {
        name: first.setdefault((split_contexts(name)[1], *hmm.states), name)
        for name, hmm in models.models.items()
    }
    tied = replace(models, models={name: models.models[name] for name in first.values()})
    return tied, {
        word: [way._replace(models=tuple(map(name_of.__getitem__, way.models))) for way in ways]
        for word, ways in in_context.items()
    }
