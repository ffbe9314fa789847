"""The names under which a review stores its pictures.

A review is append-only, so a picture keeps the name that it was first stored under: its `image_id` of the
time. The picture's hashes are stored with that name, and lead to whatever ID it has today.
"""

import sqlite3
from functools import cached_property

import pandas as pd

from curate.store import CuratedDataset
from curate.store.identity import HASHES, PICTURE, PictureIndex, with_hashes

TABLE = """pictures (name TEXT NOT NULL, pixel_sha256 TEXT, source_sha256 TEXT,
    UNIQUE (name, pixel_sha256, source_sha256))"""
_STORED = """SELECT used.image_id, pixel_sha256, source_sha256
    FROM (SELECT image_id FROM cases UNION SELECT image_id FROM verdicts) AS used
    LEFT JOIN pictures ON name = used.image_id ORDER BY pictures.rowid"""


class Names:
    def __init__(self, connection: sqlite3.Connection, dataset: CuratedDataset) -> None:
        self._connection, self._dataset = connection, dataset

    def image_id(self, name: str) -> str:
        return self._image_ids[name]

    def name(self, image_id: str) -> str:
        """A new name is the ID itself, unless an earlier picture has that name."""
        if image_id not in self._names:
            name, number = image_id, 1
            while name in self._image_ids:
                name = f"{image_id} ({(number := number + 1)})"
            self._names[image_id], self._image_ids[name] = name, image_id
        return self._names[image_id]

    def store_hashes(self) -> None:
        """Of the names that have none: those just added, and those from before the dataset had images."""
        stored = self._stored()
        if len(bare := stored[stored[HASHES].isna().all(axis=1)]):
            present = bare.assign(image_id=bare["image_id"].map(self._image_ids))
            self._insert(bare["image_id"], self._dataset.pictures.place(present))

    def follow(self, index: PictureIndex) -> None:
        """Store the hashes that the pictures will have once the ledger behind `index` is committed."""
        stored = self._stored()
        self._insert(stored["image_id"], index.place(stored))

    def absent_from(self, index: PictureIndex) -> pd.DataFrame:
        stored = self._stored()
        return stored[~stored["image_id"].isin(stored["image_id"][index.find(stored).notna()])]

    @cached_property
    def _image_ids(self) -> dict[str, str]:
        if (stored := self._stored()).empty:
            return {}
        # A picture that was saved again has several hashes. One that is found outranks the others.
        index = self._dataset.pictures
        stored = stored.loc[index.find(stored).notna().sort_values(kind="stable").index]
        return dict(zip(stored["image_id"], index.place(stored)["image_id"], strict=True))

    @cached_property
    def _names(self) -> dict[str, str]:
        return {image_id: name for name, image_id in self._image_ids.items()}

    def _stored(self) -> pd.DataFrame:
        return with_hashes(pd.DataFrame(self._connection.execute(_STORED).fetchall(), columns=PICTURE))

    def _insert(self, names: pd.Series, pictures: pd.DataFrame) -> None:
        rows = pictures[HASHES].assign(name=names).dropna(how="all", subset=HASHES).astype(object)
        self._connection.executemany(
            """INSERT INTO pictures SELECT :name, :pixel_sha256, :source_sha256 WHERE NOT EXISTS (
                SELECT 1 FROM pictures
                WHERE name = :name AND pixel_sha256 IS :pixel_sha256 AND source_sha256 IS :source_sha256)""",
            rows.where(rows.notna(), None).to_dict("records"),
        )
