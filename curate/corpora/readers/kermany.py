"""Kermany's children: a folder for each split and class, and the patient at the start of each name."""

from curate.corpora.harmonising import SourceRows
from curate.corpora.locating import CorpusFiles

# Kaggle's names and those of Mendeley's second version, then those of its third.
PATIENT = r"person\d+_(?:bacteria|virus)|(?:NORMAL2-)?IM-\d+|(?:NORMAL|BACTERIA|VIRUS)-\d+"
PNEUMONIA_NAME = r"person\d+_(?:bacteria|virus)|(?:BACTERIA|VIRUS)-\d+"
# Mendeley's download also holds retinal scans, in a folder named NORMAL too.
NOT_A_CHEST = r"(?:^|/)OCT[^/]*/"
FILM = (
    r"(?:^|/)(?:(?P<split>train|val|test)(?:\.zip)?/)?(?P<labels>NORMAL|PNEUMONIA)/"
    rf"(?P<image_id>(?P<patient_id>{PATIENT})[^/]*)\.\w+$"
)


def read(files: CorpusFiles) -> SourceRows:
    rows = files.named_images(
        f"(?i){FILM}", "NORMAL and PNEUMONIA folders of this corpus's images", NOT_A_CHEST
    )
    cause = rows["patient_id"].str.lower()
    rows["labels"] = (
        rows["labels"]
        .mask(cause.str.contains("bacteria"), rows["labels"] + "|bacterial pneumonia")
        .mask(cause.str.contains("virus"), rows["labels"] + "|viral pneumonia")
    )
    return SourceRows(rows if files.official else rows.drop(columns="split"), lambda cell: cell.split("|"))
