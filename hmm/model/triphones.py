"""Phones in context, named left-centre+right. A context that is absent is left out, as in centre+right."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from .parameters import Gaussian, Hmm, Mixture, ModelSet, Parameter, State


def split_contexts(name: str) -> tuple[str, str, str]:
    """Split a name into its left context, centre and right context. An absent context is empty."""
    left, _, rest = name.partition("-") if "-" in name else ("", "", name)
    centre, _, right = rest.rpartition("+") if "+" in rest else (rest, "", "")
    return left, centre, right


def in_context(left: str, centre: str, right: str) -> str:
    """Spell the name left-centre+right, without the contexts that are empty."""
    return (f"{left}-" if left else "") + centre + (f"+{right}" if right else "")


def neighbours(
    phones: Sequence[str],
    boundaries: Collection[str] = (),
    skipped: Collection[str] = (),
    ends: tuple[str, str] = ("", ""),
) -> tuple[list[str], list[str]]:
    """Find each phone's left and right context. A boundary gives none, and a skipped phone is looked past.

    ends: the contexts before the first phone and after the last.
    """

    if not skipped:
        given = ["" if phone in boundaries else phone for phone in phones]
        return [ends[0], *given][:-1], [*given, ends[1]][1:]

    def before(ordered: Sequence[str], context: str) -> list[str]:
        contexts = []
        for phone in ordered:
            contexts.append(context)
            context = context if phone in skipped else "" if phone in boundaries else phone
        return contexts

    return before(phones, ends[0]), before(phones[::-1], ends[1])[::-1]


def triphones(
    phones: Sequence[str], boundaries: Collection[str] = (), skipped: Collection[str] = ()
) -> list[str]:
    """Name each phone of a word or an utterance with its contexts. Boundaries and skipped phones get none."""
    lefts, rights = neighbours(phones, boundaries, skipped)
    return [
        phone if phone in boundaries or phone in skipped else in_context(left, phone, right)
        for left, phone, right in zip(lefts, phones, rights, strict=True)
    ]


def cloned(monophones: ModelSet, names: Iterable[str]) -> ModelSet:
    """Make each triphone's model by copying its centre's. The copies of a phone share its transitions."""
    models = {}
    for name in names:
        hmm = monophones.models[split_contexts(name)[1]]
        models[name] = replace(copy_of(hmm), name=name, transitions=hmm.transitions)
    return replace(monophones, models=models)


def copy_of(part: Any) -> Any:
    """Copy a model or a part of one, without its macro name. Named parts within it stay shared."""

    def inner(part: Any) -> Any:
        return part if part is None or part.name is not None else copy_of(part)

    if isinstance(part, Hmm):
        return Hmm(part.name, [inner(state) for state in part.states], inner(part.transitions))
    if isinstance(part, State):
        mixtures = [Mixture(m.weights.copy(), [inner(g) for g in m.gaussians]) for m in part.mixtures]
        return State(mixtures, inner(part.exponents))
    if isinstance(part, Gaussian):
        return Gaussian(inner(part.mean), inner(part.variance))
    return Parameter(part.values.copy())
