"""The traps of each corpus, on made-up rows."""

import json

import pandas as pd
import pytest

from curate.corpora import load_recipe, read_corpus
from curate.errors import DataError, UsageError
from tests.corpora.downloads import images, write_files
from tests.corpora.helpers import cells, findings, notices, read, text_table

NIH = "Image Index,Finding Labels,Follow-up #,Patient ID,Patient Age,Patient Gender,View Position"
PADCHEST = (
    "ImageID,PatientID,StudyID,Projection,PatientSex_DICOM,StudyDate_DICOM,PatientBirth,MethodLabel,Labels"
)
OBSERVATIONS = "No Finding,Pneumonia,Pneumothorax,Cardiomegaly,Lung Lesion,Pleural Effusion"
CHEXPERT = f"Path,Sex,Age,Frontal/Lateral,AP/PA,{OBSERVATIONS}"
MIMIC = {
    "mimic-cxr-2.0.0-metadata.csv": "dicom_id,subject_id,study_id,ViewPosition,StudyDate\n"
    "a,10,51,PA,21830506\nb,10,51,PA LLD,21830506\nc,11,52,,21500101\nd,11,53,LL,21500101\n",
    "mimic-cxr-2.0.0-chexpert.csv": f"subject_id,study_id,{OBSERVATIONS}\n"
    "11,52,,,,,,\n10,51,,-1.0,,1.0,,0.0\n",
}


@pytest.mark.parametrize(
    ("header", "tail"),
    [
        (f"{NIH},OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y]", ""),
        (f"{NIH},OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y],", ","),
        (f"{NIH},OriginalImage[Width,Height],OriginalImagePixelSpacing[x,y],", ""),
        (f"{NIH.replace('Gender', 'Sex')},OriginalImageWidth,OriginalImageHeight,Spacing_x,Spacing_y", ""),
    ],
)
def test_chestxray14_reads_the_header_of_each_release(read_files, header, tail):
    row = "00000007_000.png,Mass|Effusion,0,7,058Y,F,PA,2500,2048,0.1,0.1"
    corpus = read_files("chestxray14", {"Data_Entry_2017.csv": f"{header}\n{row}{tail}\n"})
    columns = ["image_id", "patient_id", "age", "sex", "original_width", "original_height"]
    assert corpus.table[columns].iloc[0].tolist() == ["00000007_000", "7", 58, "F", 2500, 2048]
    assert findings(corpus) == ["000011"]


def test_chestxray14_reads_ages_in_months_and_days_and_doubts_414(read_files):
    rows = [f"{n}.png,Hernia,0,{n},{age},M,PA" for n, age in enumerate(["018M", "001D", "414", "095Y"])]
    corpus = read_files("chestxray14", {"Data_Entry_2017.csv": "\n".join([NIH, *rows])})
    assert cells(corpus.table["age"]) == [1, 0, None, 95]
    assert notices(corpus)["impossible_age"].examples == ("Data_Entry_2017.csv, row 4",)
    assert set(findings(corpus)) == {"000000"}


@pytest.mark.parametrize("mark", [",", ".", " ", "\N{NARROW NO-BREAK SPACE}"])
def test_whole_numbers_may_have_their_thousands_marked(read_files, mark):
    nih = f"{NIH},OriginalImageWidth\n".replace(",", ";") + f"1.png;Mass;0;30{mark}805;58;F;PA;2{mark}500\n"
    table = read_files("chestxray14", {"sample_labels.csv": nih}).table
    assert table[["patient_id", "original_width"]].iloc[0].tolist() == ["30805", 2500]
    padchest = f"{PADCHEST.replace(',', ';')}\n1.png;1;2;PA;F;20{mark}140{mark}915;1{mark}930;Physician;[]\n"
    assert read_files("padchest", {"chest_x_ray_images_labels.csv": padchest}).table["age"].tolist() == [84]


def test_of_two_releases_the_newer_is_read_and_the_other_is_named(read_files):
    old, new = (f"{NIH}\n1.png,{label},0,1,50,M,PA\n" for label in ("Hernia", "Nodule"))
    corpus = read_files("chestxray14", {"Data_Entry_2017.csv": old, "a/Data_Entry_2017_v2020.csv": new})
    assert findings(corpus) == ["000010"]
    assert notices(corpus)["several_tables"].examples == (
        "a/Data_Entry_2017_v2020.csv",
        "Data_Entry_2017.csv",
    )
    assert read_files("chestxray14", {"sample_labels.csv": new, "a/sample_labels.csv": new}).notices == []


@pytest.mark.parametrize(
    ("labels", "expected", "excluded"),
    [
        ("['normal']", "100000", False),
        ("['normal', 'unchanged', '']", "100000", False),
        ("['normal', 'scoliosis']", "000000", False),
        ("['normal', 'cardiomegaly']", "000100", False),
        ("[' pneumonia', ' pleural effusion ']", "010001", False),
        ("['atypical pneumonia', 'hydropneumothorax', 'mass']", "011010", False),
        ("['pseudonodule', 'breast mass', 'pericardial effusion', 'abnormal foreign body']", "000000", False),
        ("['unchanged']", "......", False),
        ("['']", "......", False),
        ("nan", "......", False),
        ("['nodule', 'suboptimal study']", "000010", True),
        ("['exclude']", "000000", True),
    ],
)
def test_padchest_matches_whole_stripped_terms(read_files, labels, expected, excluded):
    row = f'1.png,{"9" * 38},2,PA,O,20140915,1930.0,Physician,"{labels}"'
    corpus = read_files("padchest", {"chest_x_ray_images_labels_sample.csv": f"{PADCHEST}\n{row}\n"})
    assert findings(corpus) == [expected]
    assert cells(corpus.table[["patient_id", "age", "sex", "excluded"]].iloc[0]) == [
        "9" * 38,
        84,
        None,
        excluded,
    ]


def test_chexpert_takes_its_ids_from_the_path_and_keeps_each_image_s_own_labels(read_files):
    train = (
        f"{CHEXPERT},Edema\n"
        "CheXpert-v1.0/train/patient00001/study1/view1_frontal.jpg,Female,68,Frontal,PA,1.0,,0.0,,,,\n"
        "CheXpert-v1.0/train/patient00001/study2/view1_frontal.jpg,Female,69,Frontal,LL,,-1.0,,,1.0,,\n"
        "CheXpert-v1.0/train/patient00001/study2/view2_lateral.jpg,Unknown,0,Lateral,,1.0,,,,,,1.0\n"
    )
    valid = f"{CHEXPERT}\nvalid\\patient64541\\study1\\view1_frontal.jpg,Male,73,Frontal,AP,0,0,0,1,0,0\n"
    corpus = read_files("chexpert", {"train.csv": train, "valid.csv": valid})
    table = corpus.table
    assert table.iloc[3, :3].tolist() == [
        "patient64541/study1/view1_frontal",
        "patient64541",
        "patient64541/study1",
    ]
    assert findings(corpus) == ["100000", "0u0010", "000000", "000100"]
    assert cells(table["view"]) == ["PA", "LATERAL", "LATERAL", "AP"]
    assert cells(table["label_source"]) == ["chexpert-labeller"] * 3 + ["radiologists"]
    assert set(notices(corpus)) == {"impossible_age", "no_finding_overridden"}


def test_chexpert_reads_another_labeller_s_table_only_where_it_lacks_its_own(read_files):
    table = f"{CHEXPERT}\ntrain/patient1/study1/view1_frontal.jpg,Male,73,Frontal,PA,1,,,,,\n"
    for names, labeller in [
        (["train_cheXbert"], "chexbert"),
        (["train_cheXbert", "train"], "chexpert-labeller"),
    ]:
        corpus = read_files("chexpert", {f"{name}.csv": table for name in names})
        assert cells(corpus.table["label_source"]) == [labeller]


def test_chexpert_refuses_a_path_without_its_patient(read_files):
    with pytest.raises(DataError, match=r"train.csv, row 2: 'view1.jpg' does not end in patientN"):
        read_files("chexpert", {"train.csv": f"{CHEXPERT}\nview1.jpg,Male,73,Frontal,PA,1,,,,,\n"})


def plus_files(*lines):
    table = "path_to_image,frontal_lateral,ap_pa,age,sex,report\n" + "".join(
        f'train/patient{n}/study1/view1_frontal.jpg,Frontal,PA,62.0,Male,"IMPRESSION:\r\nClear."\n'
        for n in (1, 2)
    )
    return {"df_chexpert_plus_240401.csv": table, "impression_fixed.json": "\n".join(lines)}


def plus_labels(**values):
    recipe = load_recipe("chexpert-plus")
    record = dict.fromkeys([*recipe.finding_terms, *recipe.other_terms, "Support Devices"])
    return json.dumps(record | {"path_to_image": "train/patient2/study1/view1_frontal.jpg"} | values)


def test_chexpert_plus_joins_labels_by_path_and_leaves_the_unlabelled_null(read_files):
    corpus = read_files("chexpert-plus", plus_files(plus_labels(Pneumonia=-1.0, Cardiomegaly=1)))
    assert findings(corpus) == ["......", "0u0100"]
    assert notices(corpus)["no_labels"].examples == ("df_chexpert_plus_240401.csv, row 2",)
    assert cells(corpus.table["report"]) == ["IMPRESSION:\nClear."] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (plus_labels()[:-5], "line 2 is not one whole JSON object"),
        ("{}", "line 2 has no .* nor any other key"),
    ],
    ids=["cut-short", "other-keys"],
)
def test_chexpert_plus_names_a_faulty_line(read_files, line, message):
    with pytest.raises(DataError, match=f"impression_fixed.json, {message}"):
        read_files("chexpert-plus", plus_files(plus_labels(), line))


def test_chexpert_plus_refuses_an_empty_label_file(read_files):
    with pytest.raises(DataError, match=r"impression_fixed\.json is empty"):
        read_files("chexpert-plus", plus_files())


def test_mimic_gives_each_image_its_study_s_labels(read_files):
    corpus = read_files("mimic-cxr", MIMIC)
    assert findings(corpus) == ["0u0100", "0u0100", "000000", "......"]
    assert cells(corpus.table["view"]) == ["PA", "OTHER", None, "LATERAL"]
    assert {code: notice.count for code, notice in notices(corpus).items()} == {
        "no_labels": 1,
        "no_demographics": 4,
    }
    assert "hosp/patients.csv.gz" in notices(corpus)["no_demographics"].message


def test_mimic_takes_ages_from_mimic_iv_and_reports_where_it_has_them(read_files):
    extras = {
        "hosp/patients.csv": "subject_id,gender,anchor_age,anchor_year\n10,F,52,2180\n",
        "files/p10/p10/s51.txt": " FINDINGS: The heart is\n enlarged.\n \n IMPRESSION: ___\n",
    }
    corpus = read_files("mimic-cxr", MIMIC | extras)
    assert cells(corpus.table["age"]) == [55, 55, None, None]
    assert cells(corpus.table["sex"]) == ["F", "F", None, None]
    assert cells(corpus.table["report"][1:3]) == ["FINDINGS: The heart is enlarged.\n\nIMPRESSION: ___", None]
    assert (notices(corpus)["no_demographics"].count, notices(corpus)["no_report"].count) == (2, 2)


def test_mimic_prefers_the_chexpert_labeller_to_negbio(read_files):
    metadata, labels = MIMIC.values()
    negbio = {"mimic-cxr-2.0.0-metadata.csv": metadata, "mimic-cxr-2.0.0-negbio.csv": labels}
    assert set(read_files("mimic-cxr", negbio).table["label_source"]) == {"negbio"}
    assert set(read_files("mimic-cxr", negbio | MIMIC).table["label_source"]) == {"chexpert-labeller"}


def test_a_warning_points_at_the_table_that_holds_the_word(read_files):
    files = {name: text.replace("-1.0", "maybe") for name, text in MIMIC.items()}
    files["patients.csv"] = "subject_id,gender,anchor_age,anchor_year\n9,F,1,2180\n11,W,52,2150\n"
    found = notices(read_files("mimic-cxr", files))
    assert found["unknown_label"].examples == ("'maybe' x2 (mimic-cxr-2.0.0-chexpert.csv, row 3)",)
    assert found["unknown_sex"].examples == ("'W' x2 (patients.csv, row 3)",)


@pytest.mark.parametrize("name", ["mimic-cxr", "chexpert-plus"])
def test_without_a_source_a_credentialed_corpus_says_what_to_download(name):
    with pytest.raises(UsageError, match=r"(?s)needs --source.*download"):
        read_corpus(load_recipe(name), None)


def test_vindr_pools_its_radiologists_and_keeps_the_test_consensus(read_files):
    columns = "No finding,Pneumonia,Pneumothorax,Cardiomegaly,Nodule/Mass,Pleural effusion"
    train = f"image_id,rad_id,{columns}\na,R1,0,1,0,1,0,0\na,R2,0,1,0,0,0,0\na,R3,1,0,0,0,0,0\n"
    test = f"image_id,{columns}\nb,0,0,0,0,1,0\n"
    corpus = read_files("vindr", {"image_labels_train.csv": train, "image_labels_test.csv": test})
    assert findings(corpus) == ["010u00", "000010"]
    assert cells(corpus.table["label_source"]) == ["radiologists", "radiologists-consensus"]


def test_openi_reads_kaggle_s_tables_and_names_images_as_its_files_do(read_files):
    files = {
        "indiana_reports.csv": "uid,MeSH,findings,impression\n"
        "90001,Mass/breast;Cardiomegaly/borderline,,Large heart.\n"
        "90002,Mass/lung/left,,\n90003,No Indexing,,\n",
        "indiana_projections.csv": "uid,filename,projection\n"
        + "".join(f"{n},{n}_IM-0001-1001.dcm.png,Frontal\n" for n in (90001, 90002, 90003)),
        "images/images_normalized/90001_IM-0001-1001.dcm.png": "",
    }
    corpus = read_files("openi", files)
    assert findings(corpus) == ["000100", "000010", "......"]
    first = corpus.table[["image_id", "view", "report"]].iloc[0].tolist()
    assert first == ["90001_IM-0001-1001", "PA", "IMPRESSION: Large heart."]


def test_openi_names_a_report_that_is_cut_short(read_files):
    with pytest.raises(DataError, match=r"7\.xml cannot be read as XML"):
        read_files("openi", {"ecgen-radiology/7.xml": "<eCitation><uId id="})


@pytest.mark.parametrize(("name", "column"), [("test_labels", "Path"), ("groundtruth", "Study")])
def test_chexpert_s_test_set_keeps_its_frontal_films(raw, build, name, column):
    folder = raw("chexpert")
    paths = [f"test/patient99001/study1/view{view}.jpg" for view in ("1_frontal", "2_lateral")]
    write_files(folder, images(*paths))
    named = paths if column == "Path" else ["CheXpert-v1.0/test/patient99001/study1"]
    labels = dict.fromkeys(load_recipe("chexpert").finding_terms, 0) | {"Cardiomegaly": 1}
    pd.DataFrame({column: named, **labels}).to_csv(folder / f"{name}.csv", index=False)
    rows = build(folder, recipe="chexpert", split="official", labels_only=True).rows()
    tested = rows[rows["split"] == "test"][["image_id", "cardiomegaly", "label_source"]]
    assert tested.to_numpy().tolist() == [["patient99001/study1/view1_frontal", 1, "radiologists"]]
    assert "patient99001" not in set(read("chexpert", folder).table["patient_id"])


def test_montgomery_s_notes_join_its_patients_and_a_mask_is_no_film(read_files):
    notes = {
        "0113_1": "TB",
        "0117_1": "(same pt as MCUCXR_0113_1)",
        "0120_0": "Same pt as MCUCXR_0117",
        "0130_0": "",
    }
    files = {
        f"ClinicalReadings/MCUCXR_{name}.txt": f"Patient's Sex: F\n\n{note}" for name, note in notes.items()
    }
    files |= {f"CXR_png/MCUCXR_{name}.png": "" for name in notes} | {
        "ManualMask/leftMask/MCUCXR_0140_0.png": ""
    }
    patients = read_files("montgomery", files).table["patient_id"]
    assert patients.tolist() == [*["MCUCXR_0113_1"] * 3, "MCUCXR_0130_0"]


def test_shenzhen_s_misspelt_sex(read_files):
    files = {"CHNCXR_0001_0.png": "", "CHNCXR_0001_0.txt": "femal 32yrs\nnormal"}
    assert read_files("shenzhen", files).table[["sex", "age"]].iloc[0].tolist() == ["F", 32]


def test_mimic_s_radiologist_overrules_its_labeller(raw):
    folder = raw("mimic-cxr")
    before = read("mimic-cxr", folder).table
    checked = text_table(next(folder.rglob("*-chexpert.csv*"))).head(1).drop(columns="subject_id")
    checked = checked.rename(columns={"Lung Opacity": "Airspace Opacity"})
    checked[checked.columns.drop("study_id")] = ""
    checked.assign(Pneumothorax="1.0").to_csv(folder / "mimic-cxr-2.1.0-test-set-labeled.csv", index=False)
    after = read("mimic-cxr", folder)
    theirs = after.table["study_id"] == checked["study_id"][0]
    assert {word for word, is_theirs in zip(findings(after), theirs, strict=True) if is_theirs} == {"001000"}
    assert set(after.table["label_source"][theirs]) == {"radiologist"}
    assert after.table[~theirs].equals(before[~theirs])
