"""How a table of predictions may name its images."""

import numpy as np
import pandas as pd
import pytest

from curate.errors import DataError
from curate.measure.predictions_file import read_models
from curate.schema import SOURCE, Attribute
from curate.vocabulary import schema_of

ROWS = pd.DataFrame(
    {
        "image_id": ["north/p1/s1/a", "north/p1/s1/b", "south/p2/s1/b", "0"],
        "patient_id": ["p1", "p1", "p2", "p3"],
        "study_id": ["A17", "A17", "A18", "A19"],
    }
)
MERGED = schema_of(["edema"]).model_copy(update={"attributes": (Attribute(name=SOURCE),)})


def read(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text)
    ((_, predicted),) = read_models(tmp_path / "mine.csv", ROWS, MERGED, "data")
    return predicted.unit, np.nan_to_num(predicted.probabilities[:, 0]).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",edema\na.png,.1\np2/s1/b.png,.2\n", ("image", [0.1, 0, 0.2, 0])),
        ("img_path,Edema_prob\n/mnt/films/p1/s1/b.dcm,.1\n", ("image", [0, 0.1, 0, 0])),
        (",name,edema\n0,a,.1\n1,c,.2\n", ("image", [0.1, 0, 0, 0])),
        ("patient,file,score\np1,a.png,.1\n", ("image", [0.1, 0, 0, 0])),
        ("Study,edema\nexport/north/p1/s1/,.1\n", ("study", [0.1, 0.1, 0, 0])),
        ("study_id,edema\nA17,.1\nA19,.2\n", ("study", [0.1, 0.1, 0, 0.2])),
        ("Patient ID,edema\np1,.1\n", ("patient", [0.1, 0.1, 0, 0])),
    ],
)
def test_images_are_found_by_what_ends_their_ids_or_by_study_or_patient(tmp_path, text, expected):
    assert read(tmp_path, text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,edema\nb.png,.1\n", "'b' could be north/p1/s1/b or south/p2/s1/b"),
        ("file,edema\np9/s1/a.png,.1\n", "None of the images"),
        ("patient,file,edema\np1,c.png,.1\n", "None of the images"),
        (",edema\n0,.1\n1,.2\n", "no column 'image_id'"),
    ],
)
def test_a_name_is_never_guessed_at(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, text)
