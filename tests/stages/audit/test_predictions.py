import numpy as np
import pandas as pd
import pytest

from curate.errors import DataError
from curate.measure.predictions_file import read_predictions
from curate.stages.audit.prediction_checks import gap_warnings, memorisation_warnings
from curate.vocabulary import paper_schema, schema_of

IDS = pd.Series(["007", "1.2.840", "patient1/study1/view1_frontal"])


def read(tmp_path, text, schema=None):
    (tmp_path / "scores.csv").write_text(text)
    schema = schema or paper_schema()
    predicted = read_predictions(tmp_path / "scores.csv", IDS, schema)
    return predicted.probabilities, gap_warnings(predicted, schema.names)


@pytest.mark.parametrize(
    "text",
    [
        "image_id,pleural_effusion\n007,0.1\n1.2.840,0.2\npatient1/study1/view1_frontal,0.3\n",
        "Path;Effusion\nsmall/train/patient1/study1/view1_frontal.jpg;0,3\n"
        "C:\\x\\007.PNG;0,1\n1.2.840.dcm;2e-1\n",
        "file,effusion\n007.bmp,.1\n1.2.840.dicom,.2\npatient1/study1/view1_frontal.dcm.png,.3\n",
        "image_id,finding,probability\n007,Pleural Effusion,.1\n1.2.840,Effusion,.2\n"
        "patient1/study1/view1_frontal,pleural_effusion,.3\n007,pleural_effusion,.1\n007,pneumonia,NA\n",
    ],
)
def test_layouts_and_spellings_give_the_same_probabilities(tmp_path, text):
    probabilities, warnings = read(tmp_path, text)
    assert probabilities[:, 5].tolist() == [0.1, 0.2, 0.3]
    assert np.isnan(probabilities[:, :5]).all()
    assert not warnings


@pytest.mark.parametrize(
    "text",
    [
        "image_id,Lung Lesion,Oedema,Rib Notching\n007,.1,.2,.3\n",
        "image_id,finding,probability\n007,Rib Notching,.3\n007,Oedema,.2\n007,Lung Lesion,.1\n",
    ],
)
def test_columns_follow_the_datasets_own_findings(tmp_path, text):
    schema = schema_of(["rib_notching", "lung_cancer", "edema", "lung_lesion"])
    assert read(tmp_path, text, schema)[0][0] == pytest.approx([0.3, np.nan, 0.2, 0.1], nan_ok=True)


def test_whatever_is_left_out_is_counted(tmp_path):
    text = "image_id,finding,probability\n007,pneumonia,.1\n007,hernia,.1\nstranger,pneumonia,.1\n"
    findings, images, absent = read(tmp_path, text)[1]
    assert findings.endswith("that the dataset lacks were ignored: 1.")
    assert images.endswith("lacks were ignored: 1.")
    assert absent.endswith("not audited: 2 of 3.")
    text = "image_id,pneumonia,Lung Lesion\n007,.1,\n1.2.840,.1,.2\npatient1/study1/view1_frontal,.1,NA\n"
    assert read(tmp_path, text)[1] == ["Labels with no probability were not audited: 2 of lung_cancer."]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image_id,pneumonia\n007,0.5\n1.2.840,-2.3\n", r"row 3: '-2.3' is not a probability"),
        ("image_id,pneumonia\n007,high\n", r"row 2: 'high' is not a probability"),
        ("image_id,pneumonia\n007,1\n1.2.840,0\n", "thresholded labels"),
        ("image_id,pneumonia\n007,0.5\n007.png,0.6\n", "row 3: '007.png' has a second, different"),
        ("image_id,pneumonia\n7,0.5\n", "IDs such as '7', and the dataset such as '007'"),
        ("image_id,edema\n007,0.5\n", "names none of the findings"),
        ("colour,pneumonia\n007,0.5\n", "no column 'image_id'"),
        ("image_id,pneumonia\n", "no rows"),
    ],
)
def test_bad_tables_are_refused(tmp_path, text, message):
    with pytest.raises(DataError, match=f"scores.csv.*{message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("signal_on_train", "warned"), [(1, False), (5, True)])
def test_a_model_that_learnt_train_by_heart_is_noticed(signal_on_train, warned):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"patient_id": range(1000), "split": ["train"] * 800 + ["test"] * 200})
    targets = random.integers(0, 2, (1000, 6)).astype(float)
    signal = np.where(rows["split"] == "train", signal_on_train, 1)[:, None]
    assert (
        bool(memorisation_warnings(rows, "abcdef", targets, signal * targets + random.normal(size=(1000, 6))))
        == warned
    )
