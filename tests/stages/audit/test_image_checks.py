import cv2
import numpy as np
import pandas as pd
import pytest

import curate
from benchmark.audit import planted_images
from benchmark.audit.planted_copies import cropped, recompressed
from curate.evidence.audit import AuditSummary
from curate.models.pixels import decode_square
from curate.phantoms import draw_corpus
from curate.store import CuratedDataset


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    corpus = draw_corpus("chexpert", tmp_path_factory.mktemp("films"), patients=100, size=160)
    return {
        view: [decode_square((corpus.folder / path).read_bytes(), 160) for path in paths]
        for view, paths in corpus.truth.groupby("view")["path"]
    }


def check(images, **columns):
    ids = [str(number) for number in range(len(images))]
    rows = pd.DataFrame({"image_id": ids, "patient_id": ids, "view": "PA", "split": "train", **columns})
    return planted_images.check(rows, images)


def issues_of(flags, *numbers):
    return [sorted(flags.loc[flags["image_id"] == str(number), "issue"]) for number in numbers]


def test_each_kind_of_odd_image_is_named(films):
    one, two, three, four, *rest = films["PA"]
    marker_only = cv2.putText(np.zeros_like(one), "L", (5, 15), 0, 0.4, 255)
    odd = [
        255 - one,
        np.rot90(two),
        np.rot90(three, 2),
        255 - np.rot90(four, 3),
        films["LATERAL"][0],
        marker_only,
    ]
    flags, summary = check(odd + rest)
    assert issues_of(flags, *range(6)) == [
        ["negative"],
        ["rotated"],
        ["rotated"],
        ["negative", "rotated"],
        ["lateral"],
        ["blank"],
    ]
    assert summary.flagged <= len(odd) + 1


def test_many_negatives_do_not_become_the_norm(films):
    flags, _ = check([255 - film for film in films["PA"][:15]] + films["PA"][15:])
    assert issues_of(flags, *range(15)) == [["negative"]] * 15


def test_a_lateral_marked_as_one_is_not_flagged(films):
    flags, _ = check(films["LATERAL"][:1] + films["PA"], view=["LATERAL"] + ["PA"] * len(films["PA"]))
    assert issues_of(flags, 0) == [[]]


def test_copies_are_found_and_marked_where_they_cross(films):
    frontals = films["PA"]
    images = [recompressed(frontals[0]), cropped(frontals[1], 0.0125), frontals[2] // 2, *frontals]
    others = [f"other {number}" for number in range(len(images) - 6)]
    splits = ["train", "train", "test"] + ["train"] * len(frontals)
    flags, summary = check(images, patient_id=[*"abcade", *others], split=splits)
    copies = flags[flags["issue"] == "near_duplicate"].sort_values("image_id")
    assert copies["other_image_id"].tolist() == list("345012")
    assert copies["crosses_patients"].tolist() == [False, True, True] * 2
    assert copies["crosses_splits"].tolist() == [False, False, True] * 2
    assert (summary.copies_across_patients, summary.copies_across_splits) == (4, 2)


def test_cropped_copies_are_paired_with_their_originals_and_with_nothing_else(films):
    crops = [0.02, 0.04, 0.07, np.array([0.05, 0, 0, 0]), np.array([0.01, 0.03, 0.04, 0.02])]
    flags, _ = check([*map(cropped, films["PA"], crops), *films["PA"]])
    copies = flags[flags["issue"] == "near_duplicate"].sort_values("image_id")
    assert copies["other_image_id"].tolist() == list("5678901234")


@pytest.mark.parametrize("count", [1, 2, 5])
def test_too_few_images_are_said_to_be_unchecked(films, count):
    flags, summary = check(films["PA"][:count])
    assert flags.empty
    assert summary.issues == {
        "near_duplicate": 0,
        "lateral": None,
        "negative": None,
        "rotated": None,
        "blank": 0,
    }


def test_blank_images_are_not_copies_of_each_other():
    flags, _ = check([np.full((64, 64), grey, np.uint8) for grey in range(40)])
    assert flags["issue"].tolist() == ["blank"] * 40


def test_a_crowd_of_copies_is_flagged_whole(films):
    flags, _ = check([films["PA"][0]] * 30 + films["PA"][1:10])
    assert set(flags.loc[flags["issue"] == "near_duplicate", "image_id"]) == set(map(str, range(30)))


@pytest.mark.slow
def test_the_real_samples_three_oddities_are_found_among_few_flags(sample_data, tmp_path):
    out = tmp_path / "sample"
    curate.build("chestxray14", source=sample_data / "nih-256", out=out, views=("PA", "AP"), balance="none")
    curate.audit(out, model="pixels")
    audit = CuratedDataset(out).evidence(AuditSummary)
    flags = audit.table("images").set_index("image_id")
    assert flags.loc[["00009683_005", "00017999_000", "00002658_002"], "issue"].tolist() == [
        "lateral",
        "negative",
        "duplicate",
    ]
    assert flags.loc["00002658_002", "other_image_id"] == "00002658_001"
    assert len(flags) < 0.02 * audit.summary.rows
