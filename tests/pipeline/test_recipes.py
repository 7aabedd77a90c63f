"""Recipes as users type them."""

import re
from pathlib import Path

import pytest
from pydantic import BaseModel

from avfuse.pipeline.engine.cluster.profile import Profile
from avfuse.recipe.commented import NOTES
from avfuse.recipe.schema import Recipe
from avfuse.recipe.variants import built_in, load_variants

LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 8}]\n" for n in range(1, 15)
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def loaded(text, *settings):
    Path("r.yaml").write_bytes(text.encode())
    return load_variants("r.yaml", settings)


def test_numbers_are_numbers_and_words_stay_as_typed():
    text = "\ufeffvocabulary: [no, On, 08, 010, null]\r\ncorpus: {exclude: [007]}\r\n"
    text += "train: {variance_floor: 1e-3}"
    (variant,) = loaded(text)
    assert variant.recipe.vocabulary == ("no", "on", "08", "010", "null")
    assert (variant.recipe.corpus.exclude, variant.recipe.train.variance_floor) == (("007",), 0.001)


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        ("seed: 1\nmodel:\n  mixturs: 2", ["r.yaml, line 3: model.mixturs", 'Did you mean "mixtures"?']),
        ("model: {mixtures: many}", ['r.yaml, line 1: model.mixtures: "many" is not valid']),
        ("methods: [plain]", ['Did you mean "plane"?']),
        ("corpus: nowhere", ["corpus.path", "nowhere does not exist"]),
        ("seed: 1\n\nseed: 2", ['line 3: the key "seed" is given twice']),
        ("conditions: [{noise: white}]", ["noise and snr go together"]),
        ("include: r.yaml", ["include each other"]),
        ("seed: !!python/object/apply:os.mkdir [made]", ["recipes have no tags"]),
        ("seed: " + "[" * 5000, ["nested over 20 deep"]),
        (LAUGHS, ["with its aliases spelled out"]),
        ("#" * 2_000_000, ["over 1 MB"]),
        ("include: grid", ["corpus.path is not given"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_before_any_work(avfuse, text, messages):
    Path("r.yaml").write_text(text)
    printed = avfuse("run r.yaml", status=2).stderr
    assert all(message in printed for message in messages), printed
    assert [path.name for path in Path().iterdir()] == ["r.yaml"]


def test_lists_give_conditions_and_a_sweep_gives_variants():
    variants = loaded(
        "include: grid\nsweep: {model.mixtures: [1, 4], model.states: [3, 5]}", "model.states=7"
    )
    assert [variant.name for variant in variants] == ["r;model.mixtures=1", "r;model.mixtures=4"]
    assert (variants[1].recipe.model.mixtures, variants[1].recipe.model.states.count) == (4, 7)
    labels = [condition.label for condition in variants[0].recipe.conditions]
    assert (
        len(labels) == 14 and labels[4] == ("white", "-10", "clean") and labels[-1][2] == "freeze@0.33-0.67"
    )


@pytest.mark.parametrize("name", built_in("recipes"))
def test_init_prints_a_recipe_that_means_the_same(avfuse, name):
    assert re.search(rf"^{name} ", avfuse("init").stdout, re.MULTILINE)
    (printed,) = loaded(avfuse(f"init {name}").stdout, f"name={name}")
    assert printed.recipe == load_variants(name)[0].recipe


def test_init_and_the_docs_explain_every_key():
    docs = Path(__file__).parents[2] / "docs"
    recipe = load_variants("grid-letters")[0].recipe
    assert NOTES.keys() == Recipe.model_fields.keys() - {"name"}
    for key, notes in NOTES.items():
        assert f"`{key}`" in (docs / "recipes.md").read_text()
        if isinstance(section := getattr(recipe, key), BaseModel):
            assert notes.keys() >= dict(section).keys() - {"demo"}
    assert all(f"`{key}`" in (docs / "batches.md").read_text() for key in Profile.model_fields)


@pytest.mark.parametrize(
    "text", ["name: [" + "1, " * 300_000 + "]", "- 1\n" * 225_000], ids=["flow", "block"]
)
def test_a_long_flat_list_is_refused_before_its_end_is_read(avfuse, text):
    Path("long.yaml").write_text(text + "\n}")
    assert "100,000 values" in avfuse("run long.yaml", status=2).stderr
