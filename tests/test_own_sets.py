"""`phomp generate` with a user's inventory, contexts and bases, and with drafts."""

import pytest

from phomp import load_pairs
from phomp.symbolism.drafting import bases_in, contexts_in
from phomp.symbolism.inventory import shipped_inventory
from phomp.symbolism.words import load_bases

INVENTORY = """id,position,spellings,meaning,examples
gl-,initial,gl,light,glow
sn-,initial,sn,the nose,sniff
"""
CONTEXTS = "phonestheme,context\ngl-,A {} lit the room.\nsn-,One {} cleared her nose.\n"
GL = shipped_inventory()["gl-"]


@pytest.fixture
def generate(run, tmp_path):
    def generate(*options, **tables):
        for name, text in {"inventory": INVENTORY, **tables}.items():
            (tmp_path / f"{name}.csv").write_text(text)
            options += (f"--{name}", tmp_path / f"{name}.csv")
        return run("generate", "--per-phonestheme", 2, "--out", tmp_path / "set.tsv", *options)

    return generate


def test_own_inventory_contexts_and_bases(generate, tmp_path):
    generate(contexts=CONTEXTS, bases="position,base\ninitial,anter\ninitial,-Andor\ninitial,ow\n")
    assert {str(pair) for pair in load_pairs(tmp_path / "set.tsv")} == {
        "A {glanter/snanter} lit the room.",
        "A {glandor/snandor} lit the room.",
        "One {snanter/glanter} cleared her nose.",
        "One {snandor/glandor} cleared her nose.",
    }


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"contexts": CONTEXTS + "gl-,A {} was glowing.\n"}, "line 4: A word in this context"),
        ({"contexts": CONTEXTS + "gl-,It was a {}.\n"}, "line 4: Put the meaning after"),
        ({"inventory": INVENTORY + "zw-,initial,zw\n"}, "no contexts for zw-"),
        ({"bases": "position,base\ninitial,andor\n"}, "bases ran out"),
    ],
)
def test_what_cannot_make_a_set_is_named(generate, tables, message):
    code, _, err = generate(**tables)
    assert (code, message in err) == (2, True)


def test_only_sound_drafts_are_kept():
    answer = (
        'Sure: "A soft glow lit the whole room." We all saw the glow. '
        "The glow was glowing all night. An glow came from the lamp. The glow lit the dark and"
    )
    assert list(map(str, contexts_in(answer, ["glow"], GL))) == ["A soft {} lit the whole room."]
    assert list(bases_in("1. Glimmet\n2. snorp, glandor", GL)) == ["immet", "andor"]


def test_a_real_instruction_model_drafts_contexts(generate, tmp_path):
    model = ["--model", "HuggingFaceTB/SmolLM2-135M-Instruct"]
    assert generate(*model, "--draft-contexts", 1, contexts=CONTEXTS)[0] == 0
    saved = (tmp_path / "set.contexts.tsv").read_text()
    assert saved.count("{}") > CONTEXTS.count("{}")
    assert all(str(pair.context) in saved for pair in load_pairs(tmp_path / "set.tsv"))


def test_a_real_instruction_model_drafts_bases(generate, tmp_path):
    generate("--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--draft-bases", 2)
    assert load_bases(tmp_path / "set.bases.tsv")[True]
