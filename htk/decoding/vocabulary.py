"""HDecode's conventions for a tree search: triphones across words, and pauses that belong to the words."""

from collections import defaultdict
from collections.abc import Collection
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ...base.errors import AvfuseError
from ...hmm.model.state_table import StateTable
from ...hmm.model.triphones import in_context
from ...hmm.model.tying import Tying
from ...hmm.search.graph import Lexicon
from ...hmm.search.rescoring import Arc, Node, ScoredLattice
from ..formats.strings import place_of


def silence_of(lexicon: Lexicon, ends: tuple[str, str], table: StateTable, path: Path) -> str:
    """Give the one model by which the dictionary says the words that open and close a sentence."""
    ways = {form.models for word in ends for form in lexicon.get(word, ())}
    names = next(iter(ways)) if len(ways) == 1 and all(word in lexicon for word in ends) else ()
    hmm = table.models.models.get(names[0]) if len(names) == 1 else None
    if hmm is None or hmm in table.tees:
        raise AvfuseError(
            f'{path}: "{ends[0]}" and "{ends[1]}" must both be one listed model that cannot be skipped.\n'
            f'Add lines such as "{ends[0]} [] sil", or set STARTWORD and ENDWORD.'
        )
    return names[0]


def tying_of(words: Lexicon, silence: str, table: StateTable, path: Path) -> Tying:
    """Look up the listed model of every triphone that the words can make, within and across them.

    A phone's own model stands in for a triphone that is not listed.
    """
    # Each phone with its neighbours in a word, where "" is the word's edge, and one word that has it so.
    users = {
        span: word
        for word, forms in words.items()
        for models, _, _ in forms
        for span in zip(("", *models), models or ("",), (*models[1:], ""), strict=False)
    }
    listed, phones = table.models.models, [silence, *sorted({phone for _, phone, _ in users})]
    for (_, phone, _), word in users.items():
        if phone in ("", silence) or listed.get(phone) in table.tees:
            raise AvfuseError(
                f'{place_of(word, path)}: "{word}" has {f"the pause {phone}" if phone else "no phones"}.\n'
                "Give each word its phones alone, as HDecode adds the pauses."
            )
    tying = Tying(phones, list(listed), np.zeros((2 * len(phones), len(phones), 2 * len(phones)), np.int32))
    number = {name: at for at, name in enumerate(listed)}

    def contexts(neighbour: str, at_edges: Collection[str]) -> list[tuple[int, str]]:
        if neighbour:
            return [(tying.number[neighbour], neighbour)]
        # The list need not have the contexts that no word's edge makes.
        return [(tying.across(at), each if each in at_edges else silence) for at, each in enumerate(phones)]

    lasts, firsts = ({span[1] for span in users if not span[side]} for side in (2, 0))
    for (before, phone, after), word in users.items():
        for (row, left), (column, right) in product(contexts(before, lasts), contexts(after, firsts)):
            name = in_context(left, phone, right)
            if (model := number.get(name, number.get(phone))) is None:
                raise AvfuseError(
                    f'{place_of(word, path)}: "{word}" needs the unlisted model "{name}".\n'
                    "Add every context across words to the model list, as HHEd's AU can."
                )
            tying.models[row, tying.number[phone], column] = model
    return tying


def without_pauses(lattice: ScoredLattice, ends: tuple[str, str]) -> ScoredLattice:
    """Join each pause to the word before it, and make the first and last pause the words `ends`.

    lattice: a tree search's, in which the pause is the word that closes a sentence.
    """
    (start, end), last = ends, len(lattice.nodes) - 1
    closing = {arc.source: arc.language for arc in lattice.arcs if arc.target == last}
    nodes: dict[Any, Node] = {None: Node(0.0), last: Node(lattice.nodes[last].time, end, 1)}
    # For each old node, its new ones with their arcs by source. A pause has one for each word before it.
    copies: dict[int, dict[Any, dict[Any, Arc]]] = defaultdict(lambda: defaultdict(dict))

    def add(old: int, node: Node, arc: Arc) -> None:
        key = last if old == last else (old, node)
        nodes.setdefault(key, node)
        known = copies[old][key].get(arc.source)
        if known is None or arc.acoustic > known.acoustic:
            copies[old][key][arc.source] = arc._replace(target=key)

    add(0, Node(0.0, start, 1), Arc(None, None))
    for arc in lattice.arcs:
        node = lattice.nodes[arc.target]
        for before, arriving in copies[arc.source].items():
            if arc.target == last:
                if lattice.nodes[arc.source].word != end:
                    add(last, node, arc._replace(source=before))
            elif node.word != end:
                add(arc.target, node, arc._replace(source=before))
            elif arc.target in closing:
                add(last, node, Arc(before, None, arc.acoustic, closing[arc.target]))
            else:
                for earlier in arriving.values():
                    longer = earlier._replace(acoustic=earlier.acoustic + arc.acoustic)
                    add(arc.target, nodes[before]._replace(time=node.time), longer)

    # A word that only a pause followed now leads nowhere.
    arcs, useful = [], {last}
    for old in sorted(copies, reverse=True):
        for arc in (arc for key, own in copies[old].items() if key in useful for arc in own.values()):
            arcs.append(arc)
            useful.add(arc.source)
    return ScoredLattice.of(nodes, reversed(arcs))
