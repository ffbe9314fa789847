"""The Markdown, its header, the page and the Croissant record."""

import json
import re
import shlex
import shutil
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from markupsafe import escape as escape_html
from PIL import Image

import curate
from cards.make import publish
from curate.phantoms import draw_corpus
from curate.stages.cards import markdown, render_card
from curate.store import CuratedDataset
from tests.stages.cards.clinic import RECIPE, Page, build_table, header, make_table, readme

MARKUP = "<b>x</b> *y* [z](http://example.org) `a|b` ![i](p.png) $1$ {{ 7 * 7 }} &amp;"
WITH_REPORTS = {
    "report_language": "en",
    "table": {"file": "table.csv", "columns": RECIPE["table"]["columns"] | {"report": "report"}},
}


def example(language, folder):
    return re.search(f"```{language}\n(.*?)```", readme(folder), re.DOTALL)[1]


def test_the_header_is_one_that_the_hub_reads(shared_clinic, built_phantom):
    from huggingface_hub import DatasetCard

    clinic = DatasetCard.load(shared_clinic / "README.md").data
    assert (clinic.pretty_name, clinic.license, clinic.size_categories) == (
        "Clinic",
        "cc-by-4.0",
        ["1K<n<10K"],
    )
    phantom = DatasetCard.load(built_phantom("mimic-cxr") / "README.md").data
    assert phantom.license == "other"
    assert re.fullmatch(r"[a-z0-9.-]+", phantom.license_name)
    assert "synthetic" in phantom.tags
    assert "synthetic" not in clinic.tags


def test_the_loading_example_runs(built_phantom, tmp_path, monkeypatch):
    folder = shutil.copytree(built_phantom("chestxray14"), tmp_path / "path" / "to" / "the" / "folder")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    names = {}
    exec(example("python", folder), names)
    assert names["image"].mode == "L"
    assert names["findings"]
    assert all(names["row"][finding] == 1 for finding in names["findings"])


def test_the_rebuild_command_gives_the_fingerprint_on_the_card(tmp_path, cli, drawn):
    raw = draw_corpus("chexpert", tmp_path / "raw", patients=40, size=32).folder
    options = {"views": "AP,PA", "uncertain": "positive", "seed": 5, "size": 24, "balance": "none"}
    curate.build("chexpert", source=raw, out=tmp_path / "first", **options)
    words = [raw if word == "PATH" else word for word in shlex.split(example("sh", tmp_path / "first"))]
    again = cli(*words[1:], "--out", tmp_path / "second", "--json").json()
    assert again["fingerprint"] == example("text", tmp_path / "first").strip()


def test_mlcroissant_accepts_the_record_and_loads_its_rows(built_phantom):
    import mlcroissant

    folder = built_phantom("chestxray14")
    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.issues.errors
    rows = CuratedDataset(folder).rows("default").query("split == 'test'")
    records = {record["test/image_id"].decode(): record for record in dataset.records("test")}
    assert sorted(records) == list(rows["image_id"])
    for row in rows.itertuples():
        record = records[row.image_id]
        assert (record["test/pneumonia"], *record["test/labels"]) == (row.pneumonia, *row.labels)
        assert min(record["test/image"].size) == 96
    stated = [*(dataset.metadata.data_biases or []), *dataset.metadata.data_limitations]
    assert set(curate.compare(folder)["datasets"][0]["warnings"][0].values()) & set(stated)


def test_a_card_without_data_names_no_data_file(built_phantom):
    import mlcroissant

    files = render_card(CuratedDataset(built_phantom("mimic-cxr")), with_data=False)
    assert "configs" not in header(files["README.md"].decode())
    assert not [path for path, content in files.items() if re.search(rb"data/[\w-]+\.parquet", content)]
    assert not mlcroissant.Dataset(json.loads(files["croissant.json"])).metadata.issues.errors


def test_the_cards_of_the_repository_open_with_their_title_and_name_no_folder(shared_clinic, tmp_path):
    publish(shared_clinic, tmp_path)
    assert readme(tmp_path).startswith("<!-- Written by `make cards`. -->\n\n# Clinic\n")
    assert all((tmp_path / path).is_file() for path in re.findall(r"\]\((figures/.*)\)", readme(tmp_path)))
    for file in tmp_path.glob("*.*"):
        assert str(shared_clinic.parent) not in file.read_text("utf-8")


def test_the_page_needs_no_other_file_and_describes_its_figures(shared_clinic):
    page = Page(shared_clinic / "card.html")
    assert not page.all("script", "link", "iframe", "object")
    assert not re.search(r"url\(|@import", page.text)
    figures = re.findall(r"!\[(.*)\]\((.*)\)", readme(shared_clinic))
    assert len(page.all("img")) == len(figures) >= 4
    for image, (alt, path) in zip(page.all("img"), figures, strict=True):
        assert image["src"].startswith("data:image/png;base64,")
        assert image["alt"] == alt == alt.strip()
        assert len(alt) > 40
        assert (shared_clinic / path).is_file()
    targets = {f"#{attributes['id']}" for _, attributes in page.elements if "id" in attributes}
    assert {link["href"] for link in page.all("a") if link["href"].startswith("#")} <= targets


def test_the_page_fits_a_phone_and_its_warnings_the_first_screen_of_a_laptop(built_phantom):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((built_phantom("mimic-cxr") / "card.html").as_uri())
        page.set_viewport_size({"width": 1280, "height": 800})
        box = page.locator("#before-you-use-it + ul + ol").bounding_box()
        assert box["y"] + box["height"] < 800
        page.set_viewport_size({"width": 360, "height": 800})
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        # Text of 10 points is 10 px high at 72 px an inch.
        scales = "charts => charts.map(chart => chart.width / chart.style.getPropertyValue('--inches'))"
        assert min(page.locator("img.chart").evaluate_all(scales)) >= 72


def test_source_text_stays_text(tmp_path):
    table = make_table(400).replace({"manufacturer": {"Alpha": MARKUP}})
    fields = ("title", "description", "labeller", "download")
    recipe = {name: f"{name} {MARKUP}" for name in fields} | {
        "limits": [f"# limit {MARKUP}"],
        "citation": f"```\n{MARKUP}\n---\n",
        "licence": {"name": f"licence {MARKUP}", "terms": f"terms {MARKUP}", "url": "javascript:void(0)"},
        "findings": RECIPE["findings"] | {"pneumonia": {"terms": "pneumonia", "reason": f"reason {MARKUP}"}},
    }
    folder = build_table(tmp_path / "clinic", table, recipe)
    curate.compare(folder, out=tmp_path / "comparison.html")

    card, comparison = Page(folder / "card.html"), Page(tmp_path / "comparison.html")
    for name in (*fields, "# limit", "licence", "terms", "reason"):
        assert f"{name} {MARKUP}" in card.text
    assert f"title {MARKUP}" in comparison.text
    assert header(readme(folder))["pretty_name"] == f"title {MARKUP}"
    for page in (card, comparison):
        assert not page.all("b", "em")
        assert all(image["src"].startswith("data:") for image in page.all("img"))
        assert not [a for a in page.all("a") if a["href"].startswith(("javascript", "http://example.org"))]
    # A long name must not run off a figure's edge.
    edge = Image.open(folder / "figures" / "card-prevalence-groups.png").convert("L").crop((0, 0, 2, 600))
    assert edge.getextrema()[0] > 240


@settings(max_examples=300)
@given(st.text(string.punctuation + "a1 \n", min_size=1, max_size=8).filter(str.strip))
def test_any_text_reads_back_from_a_paragraph_a_cell_and_a_code_span(text):
    render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render
    shown = str(escape_html(" ".join(text.split()))).replace("&#34;", "&quot;").replace("&#39;", "'")
    assert render(str(markdown.escape(text))) == f"<p>{shown}</p>\n"
    assert f">{shown}</td>" in render(str(markdown.table(["a"], [[text]])))
    assert render(str(markdown.code(text))) == f"<p><code>{shown}</code></p>\n"


def test_only_a_long_table_folds():
    assert "<details>" not in markdown.table(["n"], [[n] for n in range(14)])
    assert "<details>" in markdown.table(["n"], [[n] for n in range(15)])


@pytest.mark.parametrize(
    ("share", "text"), [(0, "0.0%"), (1e-5, "<0.1%"), (0.99999, ">99.9%"), (1, "100.0%"), (None, "–")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, text):
    assert markdown.percent(share) == text


def test_a_phantom_card_says_first_that_it_is_synthetic(built_phantom, shared_clinic):
    folder = built_phantom("mimic-cxr")
    title, banner = readme(folder).split("\n# ")[1].split("\n\n")[:2]
    assert title.startswith("Synthetic")
    assert banner.startswith("> **Synthetic data.**")
    recipe, text = CuratedDataset(folder).manifest.recipe, Page(folder / "card.html").text
    assert not [
        words for words in (recipe["description"], recipe["labeller"], *recipe["limits"]) if words in text
    ]
    assert "synthetic" not in readme(shared_clinic).lower()


def test_a_restricted_card_holds_no_image_identifier_or_report(phantom_dataset):
    folder = phantom_dataset("mimic-cxr")
    dataset = CuratedDataset(folder)
    (folder / "figures" / "film.png").write_bytes(next(dataset.images())[1])
    (folder / "notes.md").write_text("![A film](figures/film.png)")
    curate.audit(folder, model="pixels")
    curate.reports_check(folder)

    files = render_card(dataset, with_data=False)
    ledger = dataset.ledger()
    private = {
        *ledger["image_id"],
        *ledger["patient_id"],
        *ledger["study_id"],
        *ledger["report"].dropna(),
        str(folder),
    }
    text = Page(folder / "card.html").text + files["README.md"].decode() + files["croissant.json"].decode()
    assert not [words for words in private if words in text]
    pictures = [path for path in files if path.endswith(".png")]
    assert all(path.startswith("figures/card-") for path in pictures)
    assert (folder / "card.html").read_text().count("data:image") == len(pictures)
    assert "**May not be shared**" in files["README.md"].decode()


def test_the_card_of_the_users_own_data_quotes_no_report(tmp_path, drawn):
    table = make_table(200).assign(report="The lungs are clear. No apical pneumothorax today.")
    folder = build_table(tmp_path / "clinic", table, WITH_REPORTS | {"licence": {"shareable": True}})
    curate.reports_check(folder)
    assert {"name": "reports-contradict", "severity": "caution"} in curate.card(folder)["rules"]
    for name in ("README.md", "card.html"):
        text = (folder / name).read_text("utf-8")
        assert "apical" not in text and "film00" not in text


def test_reports_that_agree_with_their_labels_raise_no_warning(tmp_path, drawn):
    table = make_table(200)
    findings = table[list(RECIPE["findings"])].idxmax(axis=1)
    words = {"no_finding": "no acute disease", "lung_cancer": "a lung nodule"}
    table["report"] = "There is " + findings.replace(words).str.replace("_", " ") + "."
    folder = build_table(tmp_path / "clinic", table, WITH_REPORTS)
    curate.reports_check(folder)
    assert "evidence/reports/" in readme(folder)
    assert "reports-contradict" not in readme(folder)


def test_a_table_with_no_findings_ages_or_sexes_has_a_card(tmp_path):
    recipe = {"findings": {}, "table": {"file": "table.csv", "columns": {"image": "image", "view": "view"}}}
    folder = build_table(tmp_path / "bare", make_table(3), recipe, cohort="all")
    assert "no labels for any of the findings" in readme(folder)
    assert not re.search(r"\b(nan|None)\b", Page(folder / "card.html").text)
    ranked = curate.compare(folder, finding="pneumonia", out=tmp_path / "comparison.md")["ranking"]
    assert ranked[0]["reason"] == "Does not label Pneumonia."
    assert curate.compare(folder, sex="F")["ranking"][0]["reason"] == "Does not record sex."
