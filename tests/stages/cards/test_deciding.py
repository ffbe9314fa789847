"""What helps a reader to choose: radiographs, fitness, remedies, treatment and published readings."""

import ast
import re
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import curate
from cards.rules import declared_rules
from curate.resources import resource_folder
from curate.schema import Notice
from curate.stages.cards import figures, radiographs, render_card
from curate.stages.cards.comparison.need import Need
from curate.stages.cards.comparison.ranking import rank
from curate.stages.cards.document import Card
from curate.stages.cards.sections import examples
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset
from curate.wording import counted
from tests.paper import FINDINGS
from tests.stages.cards.clinic import RECIPE, build_table, make_table, readme, table_after


def renamed(folder, **fields):
    dataset = CuratedDataset(folder)
    dataset.manifest = dataset.manifest.model_copy(update=fields)
    dataset.settings = dataset.manifest.settings
    return dataset


def test_a_shareable_card_shows_credited_examples_of_their_own_finding(built_phantom):
    dataset = renamed(built_phantom("chestxray14"), synthetic=False)
    card, rows = Card(Sources(dataset)), dataset.rows("default").set_index("image_id")
    strips = card.sections["examples"].strips
    assert len(strips) == len(FINDINGS)
    for name, strip in zip(FINDINGS, strips, strict=True):
        assert rows.loc[[*strip.shown, *strip.mean_of], name].eq(1).all()
        assert rows.loc[list(strip.less), "no_finding"].eq(1).all()
        assert rows.loc[list(strip.mean_of), "patient_id"].is_unique
        assert (dataset.folder / strip.path).stat().st_size < 40_000
    shown = [name for strip in strips for name in strip.shown]
    assert len(set(shown)) == len(shown)
    assert "Images, reduced: [ChestX-ray14]" in card.markdown()


def test_a_dataset_too_small_for_a_mean_image_shows_examples_alone(built_phantom, monkeypatch):
    monkeypatch.setattr(examples, "FEWEST_AVERAGED", examples.MOST_AVERAGED + 1)
    text = Card(Sources(CuratedDataset(built_phantom("chestxray14")))).markdown()
    assert "Examples drawn at random" in text and "A coloured tile" not in text


def test_a_restricted_card_shows_none_and_an_unchanged_one_decodes_nothing(built_phantom, monkeypatch):
    shareable, restricted = (CuratedDataset(built_phantom(name)) for name in ("chestxray14", "mimic-cxr"))
    monkeypatch.setattr(CuratedDataset, "images", lambda *_: pytest.fail("read an image"))
    assert [path for path in render_card(shareable, with_data=True) if path.endswith(".jpg")]
    assert not [path for path in render_card(restricted, with_data=True) if path.endswith(".jpg")]


def test_examples_come_from_few_row_groups(shared_clinic, monkeypatch):
    monkeypatch.setattr(examples, "COMMON_GROUPS", 3)
    section = Card(Sources(CuratedDataset(shared_clinic))).sections["examples"]
    census, groups = section.census, examples.row_groups(section)
    (drawn,) = examples.draw_films(section, [census.positive["pneumonia"]])
    assert len(set(groups)) >= 50
    assert len(set(groups[census.rows["image_id"].isin(drawn)])) == 3 + examples.GROUPS_PER_FINDING


def test_the_mean_tile_is_orange_where_the_finding_is_brighter():
    def png(left):
        file = BytesIO()
        Image.fromarray(np.repeat([[left] * 8 + [100] * 8], 16, axis=0).astype("uint8")).save(file, "PNG")
        return file.getvalue()

    stored = SimpleNamespace(images=lambda _: [("a", png(120)), ("b", png(160)), ("normal", png(100))])
    dataset = SimpleNamespace(images=lambda _: [], stored=stored)
    (jpeg,) = radiographs.render_strips(
        dataset, [radiographs.Strip("x", (), ("a", "b"), ("normal",))]
    ).values()
    tile = Image.open(BytesIO(jpeg))
    assert tile.getpixel((30, 90)) == pytest.approx((190, 70, 0), abs=6)
    assert tile.getpixel((160, 90)) == pytest.approx((245, 245, 245), abs=6)


def test_every_rule_names_what_answers_it():
    assert [rule.name for rule in declared_rules() if not re.search("`.+`", rule.remedy)] == []


def test_a_published_reading_counts_for_its_corpus_and_silence_is_no_praise(shared_clinic):
    cards = {name: Card(Sources(renamed(shared_clinic, name=name))) for name in ("chexpert", "clinic")}
    first = cards["chexpert"].alerts[0]
    assert first.rule.name == "experts-disagree"
    assert all(words in first.text for words in ("published", "8 of 20 Pneumothorax"))
    assert "claims of diagnostic accuracy (warning 1)" in cards["chexpert"].markdown()
    reasons = {each.name: each.reason for each in rank(cards, Need("pneumothorax"))}
    assert "(published): 4 of 20 (20%) and 8 of 20 (40%)" in reasons["chexpert"]
    assert "no published reading" in reasons["clinic"]
    phantom = Card(Sources(renamed(shared_clinic, name="chexpert", synthetic=True)))
    assert first.rule not in [alert.rule for alert in phantom.alerts]


def test_a_drain_is_counted_though_it_is_no_finding_of_the_dataset(tmp_path, drawn):
    table = make_table(600)
    table["labels"] = table[list(FINDINGS)].idxmax(axis=1)
    ill = table["pneumothorax"] == 1
    table.loc[[*table.index[ill][:24], *table.index[table["pneumonia"] == 1][:2]], "labels"] += "|Chest tube"
    columns = RECIPE["table"]["columns"] | {"labels": "labels"}
    recipe = {"table": {"file": "table.csv", "columns": columns}, "other_terms": ["chest tube"]}
    folder = build_table(tmp_path / "clinic", table, recipe)

    assert list(table_after("### Treatment in the picture", readme(folder))) == ["Pneumothorax"]
    assert f"Chest drain: labelled on 24 of {ill.sum()} Pneumothorax images" in readme(folder)
    assert f"| 2 of {600 - ill.sum()} (" in readme(folder)
    assert "600 usable PA images: chest drain on 26." in readme(folder)
    assert not [name for name in CuratedDataset(folder).rows() if "drain" in name or "tube" in name]


def test_a_pushed_card_offers_like_only_where_it_would_work(shared_clinic):
    def usage(condition):
        manifest = CuratedDataset(shared_clinic).manifest
        settings = manifest.settings.model_copy(update={"where": (condition,)})
        dataset = renamed(shared_clinic, settings=settings, recipe=manifest.recipe | {"licence": {}})
        return Card(Sources(dataset, with_data=False, repo_id="me/clinic")).markdown().split("## Use\n")[1]

    assert "--like me/clinic" in usage("age>=1")
    withheld = usage("patient_id!=person00007")
    assert "--like" not in withheld
    assert "person00007" not in withheld
    assert "Only the builder has them" in withheld


def test_a_long_label_is_wrapped_whole():
    label = "Central Venous Catheter Via Subclavian Vein"
    assert figures.wrapped(label).replace("\n", " ") == label
    assert figures.row_height([label, label]) > figures.row_height(["Mass", "Nodule"])


def test_a_count_of_one_takes_the_singular():
    assert [counted(n, "image") for n in (0, 1, 1200)] == ["0 images", "1 image", "1,200 images"]
    message = "[row has|rows have] no age, and [is|are] kept."
    assert Notice("code", 1, message).message == "row has no age, and is kept."
    assert Notice("code", 2, message).message == "rows have no age, and are kept."


def test_no_notice_or_template_takes_the_plural_for_granted():
    plural = "(?:images|rows|patients|reports|archives|files|labels|findings|values|folders|comparisons)"
    found = []
    for path in Path(curate.__file__).parent.rglob("*.py"):
        if "Notice(" in (source := path.read_text("utf-8")):
            texts = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
            found += [
                text for text in texts if re.match(rf"{plural} (have|are|were|match|name)\b", str(text))
            ]
    for path in resource_folder("templates").glob("c*/*.md.j2"):
        found += re.findall(rf".{{20}}\| count \}}\}} (?:test )?{plural}\b", path.read_text("utf-8"))
    assert found == []
