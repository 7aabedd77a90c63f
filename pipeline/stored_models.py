"""Finding the model that a run has trained for a split, also after avfuse was upgraded."""

from pathlib import Path

from ..base.tables import as_text, read_table
from ..recogniser.folder import MANIFEST_FILE
from .engine.runner import Runner
from .out.names import UTTERANCES_FILE, variant_folder
from .out.provenance import earlier_recipes
from .plans.hmm_plan import HmmSplit


def trained_model(runner: Runner, plan: HmmSplit) -> Path | None:
    """Find the folder of a split's model in the cache, or give None if it is not trained.

    If an earlier avfuse trained it, that in OUT/models is taken, as long as the test side is the same.
    """
    store, name = runner.store, plan.experiment.name
    if store.has(plan.model):
        return store.path(plan.model)
    variant = variant_folder(name) if len(earlier_recipes(store.out)) > 1 else ""
    folder, listed = store.out / "models" / variant / plan.name, store.out / UTTERANCES_FILE
    is_upgraded = any("code" in (store.changes(task) or ()) for task in runner.missing([plan.model]))
    if not (is_upgraded and (folder / MANIFEST_FILE).is_file() and listed.is_file()):
        return None
    _, rows = read_table(listed, lambda cells: "tested_in" in cells, "variant, id, tested_in")
    side = (as_text(name), plan.name)
    tested = {row.cells["id"] for row in rows if (row.cells["variant"], row.cells["tested_in"]) == side}
    return folder if tested == {as_text(utterance.id) for utterance in plan.split.test} else None
