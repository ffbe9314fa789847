"""The vocabulary, and which findings `--findings` takes from a recipe."""

import ast
import re
from pathlib import Path

import pytest

import curate
from curate.corpora import Recipe, load_recipe, read_corpus, recipe_names
from curate.corpora.findings import choose_findings, offered_findings
from curate.corpora.words import fold
from curate.errors import UsageError
from curate.images.source import Source
from curate.vocabulary import name_of, vocabulary
from tests.corpora.helpers import cells, notices
from tests.paper import FINDINGS

TABLE = "table: {file: t.csv, columns: {image: f, patient: f, labels: l}}\ndefault_view: PA\n"
OWN = TABLE + "findings: {normal: [ok], Silicosis: [dust], tube: {terms: [drain], disease: false}}\n"
ROWS = "f,l\na,ok\nb,dust\nc,ok|drain\nd,dust|Rib Notching\ne,Rib Notching|ok\n"


@pytest.fixture
def read_own(tmp_path):
    def read(recipe, *words):
        (tmp_path / "t.csv").write_text(ROWS)
        (tmp_path / "own.yaml").write_text(recipe + "other_terms: [Rib Notching]\n")
        loaded = load_recipe(tmp_path / "own.yaml")
        return read_corpus(choose_findings(loaded, words) if words else loaded, Source(tmp_path))

    return read


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ("COPD signs", "copd_signs"),
        ("Effusion", "pleural_effusion"),
        ("NORMAL", "no_finding"),
        ("No_findings", "no_finding"),
        ("COVID19", "covid_19"),
        (" Épanchement (gauche) ", "épanchement_gauche"),
    ],
)
def test_a_name_follows_from_its_term(term, name):
    assert name_of(term) == name


@pytest.mark.parametrize("name", recipe_names())
def test_every_label_of_a_corpus_is_in_some_finding_of_all(name):
    recipe = load_recipe(name)
    everything = choose_findings(recipe, ["all"]).recipe
    labels = {fold(term) for term in (*recipe.finding_terms, *recipe.other_terms)}
    assert {fold(term) for term in everything.finding_terms} == labels
    assert Recipe.model_validate(everything.as_stored()).findings == everything.findings


@pytest.mark.parametrize(("name", "chosen"), [("chestxray14", "nih14"), ("chexpert", "chexpert14")])
def test_all_is_the_corpus_s_own_set(name, chosen):
    assert set(choose_findings(load_recipe(name), ["all"]).names) == set(vocabulary().sets[chosen])


def test_sets_names_and_synonyms_mix_in_the_order_given():
    choice = choose_findings(load_recipe("chestxray14"), ["Hernia", "chexpert5", "effusion"])
    assert choice.names == ("hernia", *vocabulary().sets["chexpert5"])
    assert choice.schema().normal is None


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(UsageError, match="Did you mean pneumothorax"):
        choose_findings(load_recipe("chestxray14"), ["pnemothorax"])
    with pytest.raises(UsageError, match="Did you mean nih14"):
        choose_findings(load_recipe("chestxray14"), ["nih-15"])


def test_a_recipe_s_own_findings_are_its_default(read_own):
    corpus = read_own(OWN)
    schema = corpus.schema
    assert (schema.names, schema.normal, schema.diseases) == (
        ("normal", "silicosis", "tube"),
        "normal",
        ("silicosis",),
    )
    assert cells(corpus.table["normal"]) == [1, 0, 1, 0, 0]
    assert cells(corpus.table["tube"]) == [0, 0, 1, 0, 0]


def test_other_terms_are_findings_on_request_and_no_choice_changes_a_label(read_own):
    every, one = read_own(OWN, "all"), read_own(OWN, "no_finding")
    assert every.schema.title("rib_notching") == "Rib Notching"
    assert cells(every.table["rib_notching"]) == [0, 0, 0, 1, 1]
    assert cells(one.table["no_finding"]) == cells(every.table["normal"]) == [1, 0, 1, 0, 0]


def test_a_finding_that_the_corpus_lacks_is_null_with_a_warning(read_own):
    corpus = read_own(OWN, "silicosis", "edema", "copd_signs")
    assert corpus.table[["edema", "copd_signs"]].isna().all(axis=None)
    assert "Edema and Copd Signs" in notices(corpus)["finding_not_labelled"].message


def test_an_other_term_never_fills_one_of_the_paper_s_findings(tmp_path):
    (tmp_path / "own.yaml").write_text(TABLE + "findings: {pneumonia: flu}\nother_terms: [Effusion]\n")
    recipe = load_recipe(tmp_path / "own.yaml")
    assert list(choose_findings(recipe, ["paper"]).recipe.findings) == ["pneumonia"]
    assert list(offered_findings(recipe)) == ["pneumonia", "effusion"]


def test_a_slip_in_a_recipe_s_key_is_pointed_out(read_own):
    corpus = read_own(TABLE + "findings: {no_finding: [ok], pnemonia: [dust, drain]}\n")
    assert "Did you mean pneumonia?" in notices(corpus)["finding_misspelt"].message


def test_all_leaves_out_what_kaggle_s_vindr_table_lacks():
    corpus = read_corpus(choose_findings(load_recipe("vindr"), ["all", "copd"]), None)
    assert len(corpus.schema.names) == 16 and "pneumonia" not in corpus.schema.names
    assert corpus.table["copd"].isna().all()
    assert (corpus.table["lung_lesion"] == 1).sum() == 405


def test_recipes_show_lists_and_counts(cli):
    shown = {
        each["name"]: each for each in cli("recipes", "show", "chestxray14", "--json").json()["findings"]
    }
    assert (shown["hernia"]["images"], shown["hernia"]["sets"]) == (227, ["nih14", "all"])
    assert (shown["lung_cancer"]["terms"], shown["lung_cancer"]["sets"]) == (["Mass", "Nodule"], ["paper"])
    assert {each["images"] for each in curate.recipes_show("mimic-cxr")["findings"]} == {None}
    assert "enlarged_cardiomediastinum" in cli("recipes", "show", "mimic-cxr").stdout.replace("\n", "")


def test_no_code_names_a_finding():
    names = "|".join({*vocabulary().findings, *FINDINGS} - {"no_finding"}).replace("_", "[_ ]")
    found = []
    for path in Path(curate.__file__).parent.rglob("*.py"):
        tree = ast.parse(path.read_bytes())
        docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        found += [
            f"{path.name}: {node.value}"
            for node in ast.walk(tree)
            if isinstance(node, ast.Constant) and id(node) not in docstrings
            if re.fullmatch(names, str(node.value), re.IGNORECASE)
        ]
    assert found == []
