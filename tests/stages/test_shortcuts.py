import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import curate
from curate.evidence.shortcuts import ShortcutsSummary
from curate.images.decode import decode
from curate.measure.grouping import chosen_columns, grouped_rows
from curate.stages.shortcuts.rules import Questions
from curate.stages.shortcuts.scoring import Sample
from curate.stages.shortcuts.traits import name_traits
from curate.store import CuratedDataset
from tests.stages.build.conftest import unchecked  # noqa: F401
from tests.stages.cards.conftest import drawn  # noqa: F401

pytestmark = pytest.mark.usefixtures("unchecked", "drawn")


def build(tmp_path, spoil):
    random = np.random.default_rng(0)
    for name in ("COVID-19", "Normal"):
        (tmp_path / "raw" / name).mkdir(parents=True)
        for number in range(40):
            film = random.integers(60, 200, (48, 48), np.uint8)
            film = spoil(film, number) if name == "COVID-19" else film
            cv2.imwrite(str(tmp_path / "raw" / name / f"{name}-{number}.png"), film)
    result = curate.build(tmp_path / "raw", out=tmp_path / "out")
    return result, CuratedDataset(tmp_path / "out")


def test_a_class_of_other_sizes_is_not_fit_and_is_a_hidden_source(tmp_path):
    # Some are larger and some smaller, so no straight line divides the classes.
    result, dataset = build(
        tmp_path, lambda film, number: cv2.resize(film, (28 + number + (number > 19),) * 2)
    )
    rule = "40 of its 40 images and 0 of the 40 others have a size other than 48 by 48"
    card = curate.card(dataset.folder)
    assert {each["verdict"] for each in card["verdicts"]} == {"not_fit"}
    assert rule in card["warnings"][0] and any(rule in each for each in result["shortcuts"].values())
    assert sum(rule in each["reason"] for each in card["verdicts"]) == 2
    assert chosen_columns(None, [(dataset.schema, grouped_rows(dataset))]) == ["hidden_source"]
    assert "films with a size of 48 by 48" in dataset.layout.readme.read_text()
    assert not [name for name in dataset.rows() if name.startswith("made_")]


def test_a_frame_is_found_in_files_that_were_saved_alike(tmp_path):
    _, dataset = build(tmp_path, lambda film, _: np.pad(film[2:-2, 2:-2], 2))
    summary = dataset.evidence(ShortcutsSummary).summary
    assert ({each.cue for each in summary.telling}, summary.sources) == ({"border"}, [])


def test_films_made_alike_raise_nothing_though_they_are_named_after_their_class(tmp_path):
    result, dataset = build(tmp_path, lambda film, _: film)
    assert result["shortcuts"] == {} and dataset.evidence(ShortcutsSummary).summary.shortcuts


def test_a_cue_that_only_tells_the_view_is_left_to_the_views_own_warning():
    random = np.random.default_rng(0)
    is_ap = np.arange(2000) < 500
    ill, everyone = random.random(2000) < np.where(is_ap, 0.6, 0.05), np.ones(2000, bool)
    rows = pd.DataFrame({"patient": np.arange(2000), "view": is_ap})
    auroc, low = Sample(rows, ill, everyone).score(is_ap[:, None])
    assert auroc > 0.75 and low < 0.55
    assert Sample(rows.assign(view=0), ill, everyone).score(is_ap[:, None])[1] > 0.7


def test_a_rule_takes_a_second_question_only_where_it_needs_one():
    traits = pd.DataFrame({"format": ["the format PNG", "the format JPEG"] * 40})
    numbers, everyone = pd.DataFrame({"width": [10] * 40 + [20] * 40}), np.ones(80, bool)
    questions = Questions.about(traits, numbers, pd.Series(range(80)))
    wide, png = np.arange(80) >= 40, np.arange(80) % 2 == 0
    assert questions.best_rule(wide, everyone).words == "a width over 10"
    assert questions.best_rule(wide & png, everyone).words == "a format other than JPEG and a width over 10"


def test_the_form_of_a_name_holds_no_word_or_number_of_it():
    paths = [
        "Müller, Jörg 1961.dcm",
        "a/No Finding/no_finding_7.png",
        "COVID-19/covid19_12.png",
        "x/0a1b2c3d.jpg",
    ]
    forms = (
        name_traits(pd.Series([*paths, "all/COVID19_3.png"]), ["covid_19"])
        .iloc[:, 0]
        .str.removeprefix("a name of the form ")
    )
    assert forms.tolist() == ["abc_abc_123", "abc_123", "abc_123", "1a2b", "abc_123"]


@pytest.mark.parametrize(
    ("mode", "name", "options", "expected"),
    [
        ("RGB", "a.jpg", {"quality": 75}, ("JPEG", 8, True, "JPEG quality 75")),
        ("L", "a.jpg", {"quality": 30}, ("JPEG", 8, False, "JPEG quality 30")),
        ("I;16", "a.png", {}, ("PNG", 16, False, "")),
    ],
)
def test_a_files_making_is_read_from_its_content(tmp_path, mode, name, options, expected):
    Image.new(mode, (64, 64)).save(tmp_path / name, **options)
    making = decode((tmp_path / name).read_bytes(), 8).making
    assert (making.format, making.bits, making.colour, making.compression) == expected


def test_a_model_is_scored_within_each_hidden_source(tmp_path):
    _, dataset = build(tmp_path, lambda film, number: cv2.resize(film, (64, 64)) if number % 2 else film)
    rows = dataset.rows()
    pd.DataFrame({"image_id": rows["image_id"], "covid_19": np.linspace(0.9, 0.1, len(rows))}).to_csv(
        tmp_path / "mine.csv", index=False
    )
    curate.evaluate(dataset.folder, predictions=tmp_path / "mine.csv", split="all", out=tmp_path / "scores")
    assert "hidden_source=source 1" in (tmp_path / "scores" / "results.csv").read_text()
    assert "Hidden source: source 2" in (tmp_path / "scores" / "table1.csv").read_text()
