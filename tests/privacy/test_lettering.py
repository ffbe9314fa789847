import cv2
import numpy as np
import pytest

from benchmark.privacy import hospital
from benchmark.privacy.planting import plant
from curate.privacy.lettering import find_text, is_marker, paint


@pytest.mark.parametrize("text", ["L", "R", "AP", "PORTABLE", "AP SEMI-ERECT", "LPORTABLE", "(L)", "Supine"])
def test_markers_are_known(text):
    assert is_marker(text)


@pytest.mark.parametrize("text", ["WRIGHT", "PORTER", "LI", "L 0412", "PAL", "CHESTER", "L SMITH", "李", ""])
def test_names_that_resemble_markers_are_not(text):
    assert not is_marker(text) and not is_marker(text, blurred=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_name_on_a_real_film_is_painted_flat_and_the_clean_chest_is_not_touched(sample_data, seed):
    film = cv2.imread(str(sorted((sample_data / "nih-originals").glob("*.png"))[seed]), cv2.IMREAD_GRAYSCALE)
    burnt, planted = plant(film, np.random.default_rng(seed))

    painted = paint(burnt, find_text(burnt, 1024))

    assert len(np.unique(painted[planted.ink])) <= 2
    near = cv2.dilate(planted.ink.astype(np.uint8), np.ones((161, 161))) > 0
    assert np.array_equal(
        np.where(near, 0, painted)[256:768, 256:768], np.where(near, 0, film)[256:768, 256:768]
    )


def test_small_names_that_the_detector_overlooks_in_a_whole_film_are_painted(sample_data):
    """One lies in the last rows of its film, and one runs down the edge against a lead marker."""
    films = [cv2.imread(str(path), 0) for path in sorted((sample_data / "nih-originals").glob("*.png"))]
    at_the_foot = plant(films[7], np.random.default_rng([3, 427]))
    for burnt, planted in at_the_foot, hospital.film(films[hospital.TUNED_ON :], 216, seed=1)[1:]:
        assert paint(burnt, find_text(burnt, 1024))[planted.ink].std() == 0
