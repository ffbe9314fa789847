"""The names and cells by which a table's columns are known, for a draft and for a join alike."""

from collections.abc import Iterable

import pandas as pd

from curate.corpora.words import share
from curate.vocabulary import word_key

# In the form of `word_key`, and in order of preference.
COLUMN_NAMES = {
    "image": "imagepath pathtoimage filepath path filename file imagefile imagename imageid imageindex image "
    "img dicomid sopinstanceuid",
    "patient": "patientid subjectid deidpatientid patient subject patientnumber patientno personid patid "
    "pid mrn",
    "study": "studyid studyinstanceuid studyuid study accessionnumber accession examid exam",
    "view": "projection viewposition view appa",
    "age": "age patientage patientsage ageyears ageinyears ageyrs ageatstudy ageatexam ageatscan",
    "sex": "sex patientsex patientssex gender patientgender",
    "labels": "labels findinglabels label classname class diagnoses diagnosis pathologies pathology tags "
    "finding findings",
    "report": "report reporttext radiologyreport impression findings",
    "manufacturer": "manufacturer manufacturerdicom vendor",
    "split": "split officialsplit datasplit subset set partition usage",
    "reader": "radid readerid reader annotator rater",
}
_TYPICAL_CELLS = {"view": {"pa", "ap", "lateral"}, "sex": {"f", "m", "female", "male"}}


def named_as(role: str, columns: Iterable[str]) -> list[str]:
    keys = {name: word_key(name) for name in columns}
    return [name for wanted in COLUMN_NAMES[role].split() for name, key in keys.items() if key == wanted]


def filled_as(role: str, table: pd.DataFrame) -> list[str]:
    """The columns whose cells show the role, whatever their names."""
    words = _TYPICAL_CELLS.get(role)
    return [name for name in table if share(table[name], words) >= 0.8] if words else []
