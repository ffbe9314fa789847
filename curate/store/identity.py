"""Finding a picture in a ledger by its content, since its `image_id` may have changed."""

import pandas as pd

from curate.schema import IN_DATASET

# The pixels survive a file's being saved again, and the file's bytes survive another --size.
HASHES = ["pixel_sha256", "source_sha256"]
PICTURE = ["image_id", *HASHES]
_DISPLACED = " (an earlier picture)"


class PictureIndex:
    """Its methods take any table with the columns of `PICTURE`, whose hashes may be null."""

    def __init__(self, ledger: pd.DataFrame, resaved: pd.DataFrame | None = None) -> None:
        """`resaved` gives the hashes that some of the ledger's images had before they were saved again."""
        self.hashes = ledger.set_index("image_id")[HASHES]
        # Of a picture's exact copies, the one that the dataset holds stands for them all.
        ranked = ledger.sort_values("built_as", key=lambda status: ~status.isin(IN_DATASET), kind="stable")
        known = pd.concat([ranked[PICTURE], resaved])
        self._by_hash = {
            name: known.dropna(subset=name).drop_duplicates(name).set_index(name)["image_id"]
            for name in HASHES
        }

    def find(self, pictures: pd.DataFrame) -> pd.Series:
        """Each picture's `image_id` here, or null. An ID counts only where there is no content to compare."""
        ids = pictures["image_id"]
        theirs = self._hashes_of(ids)
        comparable = (pictures[HASHES].notna() & theirs.notna()).any(axis=1)
        found = ids.where(self._has(ids) & ~comparable)
        for name in reversed(HASHES):
            found = self._by_hash[name].reindex(pictures[name]).set_axis(ids.index).fillna(found)
        return found

    def place(self, decisions: pd.DataFrame) -> pd.DataFrame:
        """Give decisions their pictures' present IDs and hashes.

        One whose picture is absent waits for its return, under an ID that no other picture has.
        """
        found, ids = self.find(decisions), decisions["image_id"]
        hashes = self._hashes_of(found).fillna(decisions[HASHES])
        waiting = ids.mask(self._has(ids), ids + _DISPLACED)
        return decisions.assign(image_id=found.fillna(waiting), **hashes)

    def _has(self, ids: pd.Series) -> pd.Series:
        return pd.Series(self.hashes.index.get_indexer(ids) >= 0, index=ids.index)

    def _hashes_of(self, ids: pd.Series) -> pd.DataFrame:
        return self.hashes.reindex(ids).set_axis(ids.index)


def with_hashes(table: pd.DataFrame) -> pd.DataFrame:
    """A table of decisions with every column of `PICTURE`, as text."""
    absent = {name: None for name in HASHES if name not in table}
    return table.assign(**absent).astype(dict.fromkeys(PICTURE, "str")).reset_index(drop=True)
