import cv2
import numpy as np
import pytest

from benchmark.privacy import hospital
from benchmark.privacy.planting import burn, fonts, lettering, plant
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


@pytest.fixture(scope="module")
def films(sample_data):
    return [cv2.imread(str(path), 0) for path in sorted((sample_data / "nih-originals").glob("*.png"))]


def is_painted(film, letters, top, left, level):
    burnt, ink = burn(film, letters, top, left, level)
    return not (paint(burnt, find_text(burnt, 1024)) == burnt)[ink].any()


def font(name):
    return next(file for file in fonts() if file.stem == name)


def test_a_small_name_in_the_last_rows_of_a_film_is_painted(films):
    assert is_painted(films[7], lettering("LINDQVIST^DMITRI", font("DejaVuSansMono-Bold"), 12), 1007, 879, 20)


@pytest.mark.parametrize("face", ["DejaVuSans-Bold", "DejaVuSansMono-BoldOblique", "DejaVuSerif-Italic"])
def test_a_short_name_that_runs_down_the_edge_against_a_lead_marker_is_painted(films, face):
    film = hospital.film(films[hospital.TUNED_ON :], 216, seed=1)[0]
    letters = np.rot90(lettering("Jo Li", font(face), 21), 3)
    assert is_painted(film, letters, 6, 1019 - letters.shape[1], 216)


@pytest.mark.parametrize("number", [1, 2])
def test_a_side_marker_with_two_initials_beside_it_stays(films, number):
    assert find_text(films[number], 1024) == []
