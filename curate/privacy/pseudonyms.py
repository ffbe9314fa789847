"""Keyed pseudonyms, and the way back from them. The secret and the tables never leave `private/`."""

import hmac
import re
import secrets
from pathlib import Path

import pandas as pd

from curate.errors import DataError
from curate.files import atomic_path, write_atomically
from curate.spreadsheet import guarded, unguarded
from curate.store import CuratedDataset
from curate.store.identity import HASHES

KINDS = {"image_id": "image", "patient_id": "patient", "study_id": "study"}
_SECRET, _NAMES, _PICTURES = "secret.key", "names.csv", "pictures.csv"
_COLUMNS = {_NAMES: ["kind", "id", "pseudonym"], _PICTURES: ["pseudonym", *HASHES]}
# With no digit and no vowel, a pseudonym cannot be taken for a hospital number or a name.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
_FORM = re.compile(rf"(?:{'|'.join(KINDS.values())})-[b-v]{{16}}")


def private_folder(folder: str | Path) -> Path:
    """What belongs to the dataset's owner alone, and that no command can make again."""
    return Path(folder) / "private"


class Pseudonyms:
    """Makes the dataset's secret if it has none. The caller holds the dataset's lock."""

    def __init__(self, dataset: CuratedDataset) -> None:
        self._dataset, self._folder = dataset, private_folder(dataset.layout.root)
        path = self._folder / _SECRET
        if not path.exists() and not (self._folder / _NAMES).exists():
            self._folder.mkdir(mode=0o700, exist_ok=True)
            write_atomically(self._folder / ".gitignore", "*\n")
            with atomic_path(path) as temporary:
                temporary.touch(0o600)
                temporary.write_text(secrets.token_hex(32) + "\n")
        self._secret = path.read_bytes().strip() if path.exists() else b""
        earlier = _read(self._folder / _NAMES).head(1).itertuples(index=False)
        if len(self._secret) != 64 or any(self.of(row.kind, row.id) != row.pseudonym for row in earlier):
            raise DataError(
                f"{path} is missing, damaged, or not the secret that made {_NAMES}. Restore both from a "
                f"copy. To start again with other pseudonyms, move {self._folder} away."
            )

    def of(self, kind: str, identifier: str) -> str:
        digest = hmac.digest(self._secret, f"{kind} {identifier}".encode(), "sha256")
        return f"{kind}-{digest[:8].hex().translate(_LETTERS)}"

    @property
    def dataset(self) -> str:
        """Stands for the dataset's own name, which may be that of a folder."""
        return self.of("dataset", "")

    def replace(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`rows` with pseudonyms for its IDs. They are recorded first, so that none is ever without a key."""
        replaced, names = {}, [_read(self._folder / _NAMES)]
        for column in (column for column in KINDS if column in rows):
            given = {each: self.of(KINDS[column], each) for each in rows[column].dropna().unique()}
            replaced[column] = rows[column].map(given).astype("str")
            named = {"kind": KINDS[column], "id": list(given), "pseudonym": list(given.values())}
            names.append(pd.DataFrame(named))
        hashes = self._dataset.pictures.hashes.reindex(rows["image_id"])
        pictures = hashes.assign(pseudonym=replaced["image_id"].to_numpy()).dropna()[_COLUMNS[_PICTURES]]
        _write(self._folder / _PICTURES, [_read(self._folder / _PICTURES), pictures])
        _write(self._folder / _NAMES, names)
        return rows.assign(**replaced)


def local_ids(folder: str | Path, ids: pd.Series) -> pd.Series:
    """`ids`, with each of the dataset's pseudonyms turned back.

    An image's pseudonym follows its picture to a new ID, and is left as it is if that picture is gone.
    """
    private = private_folder(folder)
    names = _read(private / _NAMES)
    if not ids.isin(names["pseudonym"]).any():
        return ids
    back = names.set_index("pseudonym")["id"]
    exported = _read(private / _PICTURES).set_index("pseudonym")
    exported = exported[exported.index.isin(back.index)]
    pictures = exported.assign(image_id=back[exported.index])
    back[exported.index] = CuratedDataset(folder).pictures.find(pictures)
    return ids.map(back).fillna(ids).astype(ids.dtype)


def _read(path: Path) -> pd.DataFrame:
    columns = _COLUMNS[path.name]
    if not path.exists():
        return pd.DataFrame(columns=columns, dtype="str")
    try:
        table = pd.read_csv(path, dtype="str", na_filter=False)[columns]
        if not table["pseudonym"].str.fullmatch(_FORM.pattern).all() or table["pseudonym"].duplicated().any():
            raise ValueError("its pseudonyms are not curate's")
    except (ValueError, KeyError) as error:
        raise DataError(
            f"{path} is damaged or was edited. Restore it from a copy, or delete it and export again, which "
            "writes the same pseudonyms."
        ) from error
    return table.map(unguarded)


def _write(path: Path, parts: list[pd.DataFrame]) -> None:
    table = pd.concat(parts).drop_duplicates("pseudonym", keep="last").sort_values(_COLUMNS[path.name])
    write_atomically(path, guarded(table).to_csv(index=False, lineterminator="\n"))
