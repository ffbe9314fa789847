"""CheXpert Plus: a table of reports and demographics, joined to CheXbert's labels of each impression."""

import pandas as pd

from curate.corpora.harmonising import SourceRows
from curate.corpora.identifiers import image_ids
from curate.corpora.joining import join_labels
from curate.corpora.labels import devices_column, label_columns
from curate.corpora.locating import CorpusFiles
from curate.corpora.readers.chexpert import describe_images


def read(files: CorpusFiles) -> SourceRows:
    rows = files.read(
        files.required("df_chexpert_plus*"),
        required={
            "path": "path_to_image",
            "side": "frontal_lateral",
            "view": "ap_pa",
            "age": "age",
            "sex": "sex",
            **({"split": "split"} if files.official else {}),
        },
        optional={"report": "report"},
    )
    return SourceRows(join_labels(files, describe_images(rows), _read_labels(files), "image_id"))


def _read_labels(files: CorpusFiles) -> pd.DataFrame:
    """Read the labels, which are JSON Lines although the file's name ends `.json`."""
    file = files.choose(files.find("impression_fixed.json*"))
    if file is None:
        raise files.absent("impression_fixed.json (in chexbert_labels.zip)")
    terms = label_columns([*files.recipe.finding_terms, *files.recipe.other_terms])
    labels = files.read(file, {"path": "path_to_image"} | devices_column() | terms)
    return labels.assign(image_id=image_ids(labels, "path", path_parts=3)).drop(columns="path")
