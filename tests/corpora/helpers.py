import io

import pandas as pd

from curate.corpora import load_recipe, read_corpus
from curate.images.source import Source
from tests.images.dicom_files import dicom
from tests.paper import FINDINGS
from tests.stages.build.tiny import picture


def read(recipe, folder):
    return read_corpus(load_recipe(recipe), Source(folder))


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


def findings(corpus):
    """Each image's six findings as a word: 1, 0, u for uncertain and . for null."""
    marks = {1: "1", 0: "0", -1: "u", None: "."}
    rows = corpus.table[list(FINDINGS)].itertuples(index=False)
    return ["".join(marks[cell] for cell in cells(row)) for row in rows]


def notices(corpus):
    return {notice.code: notice for notice in corpus.notices}


def text_table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def as_bytes(write, **options):
    """What one of a table's `to_` methods would save."""
    stream = io.BytesIO()
    write(stream, index=False, **options)
    return stream.getvalue()


def rows(corpus, *columns):
    return [cells(row) for row in corpus.table[list(columns)].itertuples(index=False)]


def film(number, **tags):
    return dicom(picture(number, 16), bits=8, **tags)


def as_dataset(pictures, features=None, **columns):
    import datasets

    column = [{"path": name, "bytes": content} for name, content in pictures.items()]
    dataset = datasets.Dataset.from_dict({"image": column, **columns}).cast_column("image", datasets.Image())
    for name, feature in (features or {}).items():
        dataset = dataset.cast_column(name, feature)
    return dataset
