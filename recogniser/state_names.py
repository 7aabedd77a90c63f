"""The names of HMM states, by which parts and reports refer to them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..hmm.model.parameters import ModelSet, State


def state_name(model: str, number: int) -> str:
    """Name a state by its model and its number there, from 1, as in "seven[2]"."""
    return f"{model}[{number}]"


def state_owners(models: "ModelSet") -> list[tuple[str, int]]:
    """Give each state's model and its number there, in the order of the scores' columns.

    A state that several models share goes by the first of them.
    """
    owners: dict[State, tuple[str, int]] = {}
    for name, hmm in models.models.items():
        for number, state in enumerate(hmm.states, 1):
            owners.setdefault(state, (name, number))
    return [owners[state] for state in models.states()]


def state_names(models: "ModelSet") -> list[str]:
    """Give each state's name, in the order of the scores' columns."""
    return [state_name(*owner) for owner in state_owners(models)]
