import shutil

import pytest

import curate
from curate.stages.cards.comparison import parse_need
from curate.stages.cards.comparison.likeness import Wanted, rank_for
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.results import Transfer
from curate.stages.cards.document import Card
from curate.stages.cards.markdown import mid_sentence
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset
from tests.stages.cards.clinic import RECIPE, Page, build_table, make_table, readme


def ward_table():
    """Smaller than the clinic's, but all elderly women, of whom many have a pneumothorax."""
    table = make_table(600, seed=1).assign(sex="F", age=80)
    table.loc[:299, ["no_finding", "pneumothorax"]] = 0, 1
    return table


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    licence = RECIPE["licence"] | {"shareable": False}
    return build_table(tmp_path_factory.mktemp("compare") / "ward", ward_table(), {"licence": licence})


def order(result):
    return [each["name"] for each in result["ranking"]]


def test_the_need_decides_the_ranking(shared_clinic, ward):
    assert order(curate.compare(ward, shared_clinic)) == []
    assert order(curate.compare(ward, shared_clinic, finding="pneumothorax")) == ["clinic", "ward"]
    result = curate.compare(shared_clinic, ward, finding="Pneumothorax", sex="female", age="65+")
    assert order(result) == ["ward", "clinic"]
    assert result["need"] == "female patients aged 65 and over with Pneumothorax"

    for ranked, raw in zip(result["ranking"], (ward_table(), make_table()), strict=True):
        population = raw.query("sex == 'F' and age >= 65")
        cases = population["pneumothorax"]
        assert ranked["reason"].startswith(f"{cases.sum()} matching patients")
        described = next(each for each in result["datasets"] if each["name"] == ranked["name"])
        assert described["findings"]["pneumothorax"] == {"images": cases.sum(), "prevalence": cases.mean()}
        assert described["median_age"] == population.query("pneumothorax == 1")["age"].median()
    assert "May not be shared" in result["ranking"][0]["reason"]
    assert "too few to evaluate on" in result["ranking"][1]["reason"]


def test_patients_count_for_more_than_images(tmp_path, ward, drawn):
    repeats = make_table(2000).assign(sex="F", patient=lambda table: table["patient"].str[:-1])
    assert order(curate.compare(build_table(tmp_path / "repeats", repeats), ward, sex="F")) == [
        "ward",
        "repeats",
    ]


def test_a_dataset_with_no_match_ranks_last(ward, built_phantom):
    phantom = built_phantom("chestxray14")
    result = curate.compare(ward, phantom, sex="M")
    assert order(result) == ["chestxray14", "ward"]
    assert [each["reason"].split(".")[0] for each in result["ranking"]] == ["Synthetic", "No image matches"]
    assert result["cautions"] == ["Synthetic, and so no guide to any real corpus: chestxray14."]


def test_a_larger_phantom_ranks_below_a_small_real_dataset(tmp_path, built_phantom, drawn):
    small = build_table(tmp_path / "small", make_table(12), views="PA,AP")
    result = curate.compare(built_phantom("chestxray14"), small, sex="F")
    assert order(result) == ["small", "chestxray14"]
    assert result["ranking"][0]["patients"] < result["ranking"][1]["patients"]
    assert "built with different --views" in result["cautions"][1]


def test_a_named_finding_narrows_the_facts(shared_clinic):
    def labels(**need):
        return [row[0] for row in curate.compare(shared_clinic, **need)["tables"]["bias"]["rows"]]

    groupings = ("sex", "age", "manufacturer")
    assert labels() == [f"Widest gap in prevalence by {each}" for each in groupings]
    assert labels(finding="pneumonia") == [
        *(f"Pneumonia: prevalence by {each}" for each in groupings),
        "Pneumonia: treatment in the picture",
    ]


@pytest.mark.parametrize(
    ("text", "ages"),
    [("40-64", (40, 64)), ("65+", (65, 120)), (">=65", (65, 120)), ("<18", (0, 17)), ("7", (7, 7))],
)
def test_ages_are_read_with_both_ends_included(text, ages):
    assert parse_need(None, None, text).ages == ages


@pytest.mark.parametrize(
    "flags",
    [
        ("--age", "64-40"),
        ("--age", "old"),
        ("--age", "<0"),
        ("--sex", "X"),
        ("--finding", "flu"),
        ("--out", "a.pdf"),
    ],
)
def test_a_bad_option_is_named(shared_clinic, cli, flags):
    outcome = cli("compare", shared_clinic, *flags)
    assert outcome.exit_code == 2
    assert flags[0] in outcome.stderr


def test_a_comparison_never_replaces_a_card(clinic, cli, monkeypatch):
    before = readme(clinic)
    monkeypatch.chdir(clinic)
    for out in ("README.md", "data/../README.md", clinic / "card.html"):
        assert cli("compare", clinic, "--out", out).exit_code == 2
    assert readme(clinic) == before


def test_folders_of_one_name_are_told_apart_and_repeats_refused(shared_clinic, clinic, cli):
    names = [each["name"] for each in curate.compare(shared_clinic, clinic)["datasets"]]
    assert names == ["clinic (1)", "clinic (2)"]
    assert cli("compare", clinic, clinic).exit_code == 2


def test_the_terminal_and_both_pages_say_the_same(shared_clinic, ward, cli, tmp_path):
    odd = shutil.copytree(ward, tmp_path / "[ward] <b>")
    arguments = ("compare", shared_clinic, odd, "--finding", "pneumothorax")
    reasons = [each["reason"] for each in cli(*arguments, "--json").json()["ranking"]]
    terminal = cli(*arguments, "--out", tmp_path / "page.html").stdout
    cli(*arguments, "--out", tmp_path / "page.md")
    page, text = Page(tmp_path / "page.html"), (tmp_path / "page.md").read_text("utf-8")
    for shown in (terminal, page.text, text):
        assert all(words in shown for words in (*reasons, "5,000", "Demographics", "Transfer", "CC BY 4.0"))
    assert odd.name in terminal
    assert odd.name in page.text
    assert str(tmp_path) not in page.text + text
    assert page.all("img")[0]["src"].startswith("data:")
    assert "(figures/page-prevalence.png)" in text
    assert (tmp_path / "figures" / "page-prevalence.png").is_file()


def test_a_label_after_its_finding_keeps_its_abbreviation():
    assert mid_sentence("AUROC, own test split") == "AUROC, own test split"
    assert mid_sentence("Prevalence by sex") == "prevalence by sex"


def test_a_page_replaces_only_an_earlier_comparison(shared_clinic, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("curate.stages.cards.comparison.writing.render_figure", lambda _: b"plot")
    (tmp_path / "figures").mkdir()
    owned = {"README.md": "README.md", "index.html": "index.html", "my.md": "figures/my-prevalence.png"}
    for out, mine in owned.items():
        (tmp_path / mine).write_text("# Mine")
        assert cli("compare", shared_clinic, "--out", tmp_path / out).exit_code == 2
        assert (tmp_path / mine).read_text() == "# Mine"
    for out in ("new.md", "new.html") * 2:
        assert cli("compare", shared_clinic, "--out", tmp_path / out).exit_code == 0


def test_candidates_are_ranked_for_the_users_own_dataset(shared_clinic, ward, cli, tmp_path):
    sister = shutil.copytree(ward, tmp_path / "sister")
    result = curate.compare(shared_clinic, sister, ward, for_=ward, finding="pneumothorax")
    assert (result["mine"], order(result)) == ("ward", ["sister", "clinic"])
    twin, far = result["ranking"]
    assert twin["likeness"]["distances"] == dict.fromkeys(["age", "sex", "view", "prevalence"], 0)
    table, mine = make_table(), ward_table()["pneumothorax"].mean()
    assert far["patients"] == len(table.query("sex == 'F' and age == 80 and pneumothorax == 1"))
    theirs = table["pneumothorax"].mean()
    assert far["likeness"]["distances"] == pytest.approx(
        {
            "age": 1 - table["age"].between(80, 89).mean(),
            "sex": table["sex"].eq("M").mean(),
            "view": 0,
            "prevalence": (mine - theirs) / (mine + theirs),
        }
    )
    terminal = cli("compare", shared_clinic, "--for", ward, "--out", tmp_path / "page.html").stdout
    for shown in (" ".join(terminal.split()), Page(tmp_path / "page.html").text):
        assert all(words in shown for words in ("Distance in age", "cannot know", "curate benchmark"))
    assert cli("compare", ward, "--for", ward).exit_code == 2
    assert cli("compare", shared_clinic, "--for", ward, "--sex", "M").exit_code == 2


def test_measured_transfer_decides_only_if_one_run_has_every_candidate(shared_clinic, ward):
    mine, far = (Card(Sources(CuratedDataset(folder))) for folder in (ward, shared_clinic))

    def ranked(*measured):
        figures = {"test": "ward", "model": "m", "low": None, "high": None, "few": False}
        cells = [Transfer(train=train, run=run, value=value, **figures) for train, run, value in measured]
        return [
            each.name for each in rank_for(Wanted("ward", mine, Need()), {"twin": mine, "far": far}, cells)[0]
        ]

    assert ranked(("twin", "a", 0.7), ("far", "a", 0.8)) == ["far", "twin"]
    assert ranked(("twin", "a", 0.7), ("far", "b", 0.8)) == ranked(("far", "a", 0.8)) == ["twin", "far"]
