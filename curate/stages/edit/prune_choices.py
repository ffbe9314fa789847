"""Which rows to prune: what the audit's image checks flagged, its most doubted, or the user's own list."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curate.checks.entries import COPY, IMAGE_CHECKS
from curate.corpora.identifiers import image_ids
from curate.corpora.tables import read_columns
from curate.errors import DataError
from curate.evidence.audit import AuditSummary
from curate.readings.stored import stored_readings
from curate.schema import SPLITS, Status
from curate.store import CuratedDataset, Evidence
from curate.wording import listed

# Losing more of a finding's positives than this changes what a model can learn of it.
_HEAVY_LOSS = 0.25


@dataclass
class Chooser:
    """Each method adds to `chosen` from the rows that are left, so that none is counted twice."""

    dataset: CuratedDataset
    chosen: list[pd.DataFrame] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rows = self.dataset.rows(columns=self.dataset.schema.names).set_index("image_id")
        self._left = self.rows[["split", "status"]]

    def table(self) -> pd.DataFrame:
        """`image_id`, `kind`, `reason` and `split`, in the order chosen."""
        empty = pd.DataFrame(columns=["image_id", "kind", "reason"], dtype="str")
        table = pd.concat([empty, *self.chosen], ignore_index=True)
        return table.assign(split=self.rows.loc[table["image_id"], "split"].to_numpy())

    def listed_in(self, file: Path) -> None:
        rows = read_columns(file, {"image_id": ["image_id", "image"]}, {"reason": "reason"})
        rows = rows.assign(file=str(file), row=rows.index, reason=rows.get("reason", ""))
        rows = rows[rows["image_id"] != ""]
        known = self.dataset.ledger(["image_id"])["image_id"]
        # A table that is safe to open in a spreadsheet puts an apostrophe before what looks like a formula.
        bare = rows.assign(image_id=rows["image_id"].str.removeprefix("'"))
        as_paths = image_ids(bare, "image_id", path_parts=int(known.str.count("/").max()) + 1)
        ids = rows["image_id"].where(rows["image_id"].isin(known), as_paths)
        unknown = ids[~ids.isin(known)].drop_duplicates()
        if len(ids) and not ids.isin(known).any():
            raise DataError(
                f"No image_id of {file} is in {self.dataset.folder}: the table's begin {ids.iloc[0][:60]!r}, "
                f"and the dataset's {known.iloc[0]!r}. Check that the list is of this dataset."
            )
        if len(unknown):
            self.warnings.append(
                f"IDs of {file.name} that the dataset lacks: {len(unknown):,}, as {unknown.iloc[0][:60]!r}."
            )
        if already := ids[ids.isin(known) & ~ids.isin(self._left.index)].nunique():
            self.warnings.append(f"Images of {file.name} that were out of the dataset already: {already:,}.")
        self._take(ids, "listed", rows["reason"].replace("", f"listed in {file.name}"))

    def flagged_images(self) -> None:
        self.dataset.require_images("--images")
        flags = self._audit().table("images")
        odd = flags[flags["issue"].isin([each.name for each in IMAGE_CHECKS if each.pruned and each.find])]
        self._take(odd["image_id"], odd["issue"], "the audit flagged it as " + odd["issue"])
        copies = self._surplus_copies(flags[flags["issue"] == COPY.name])
        self._take(copies.index.to_series(), COPY.name, "a copy of " + copies)
        unsure = flags["issue"].isin([each.name for each in IMAGE_CHECKS if not each.pruned])
        for issue, kept in flags[unsure & flags["image_id"].isin(self._left.index)].groupby("issue"):
            self.warnings.append(
                f"Images flagged as {issue} were kept ({len(kept):,}), because severe disease can look the "
                "same. Select the faulty ones in `curate explore`, and prune them with --list."
            )

    def doubted_labels(self, count: int) -> None:
        """From train alone: a test split without its hard cases would flatter every model.

        Films that readers have judged are left to them.
        """
        audit = self._audit()
        in_train = self._left.index[(self._left["split"] == "train") & (self._left["status"] == Status.KEPT)]
        labels, unread = audit.table("labels"), in_train.difference(stored_readings(self.dataset)["image_id"])
        labels = labels[labels["image_id"].isin(unread)]
        worst = labels.sort_values(["doubt", "image_id"], ascending=[False, True], kind="stable")
        worst = worst.drop_duplicates("image_id").head(count)
        if len(worst) < count:
            self.warnings.append(f"The audit judged only {len(worst):,} of the rows left in train.")
        schema = self.dataset.schema
        side = worst["given"].map({1: "positive", 0: "negative"}).astype("str")
        titles = worst["finding"].map(schema.title).astype("str")
        self._take(worst["image_id"], "doubted", "the audit doubts its " + side + " label for " + titles)

        positive = self.rows.loc[in_train, list(schema.names)].eq(1).fillna(False).astype(bool)
        lost, before = positive.loc[worst["image_id"]].sum(), positive.sum()
        heavy = lost.index[lost > _HEAVY_LOSS * before]
        if losses := [f"{schema.title(name)} ({lost[name]:,} of {before[name]:,})" for name in heavy]:
            self.warnings.append(
                f"This takes many of train's positives for {listed(losses, 5)}. To keep the right ones, "
                "have readers judge them with `curate review`."
            )
        probes = audit.summary.findings
        if weak := [name for name in worst["finding"].unique() if probes[name].trust == "weak"]:
            self.warnings.append(
                f"The audit's model is weak for {listed(map(schema.title, weak), 5)}: its doubts say little."
            )

    def _surplus_copies(self, pairs: pd.DataFrame) -> pd.Series:
        """For each image to go, the one of its group of copies that stays."""
        sides = pairs[["image_id", "other_image_id"]]
        images = pd.Index(pd.unique(sides.to_numpy().ravel()), dtype="str")
        if images.empty:
            return pd.Series(dtype="str")
        ends = tuple(images.get_indexer(sides[side]) for side in sides)
        _, groups = connected_components(coo_array(([1] * len(sides), ends), shape=(len(images),) * 2))
        members = pd.DataFrame({"group": groups, "image_id": images}).sort_values("image_id")
        members = members.join(self._left, on="image_id", how="inner")
        rows = self.dataset.rows().set_index("image_id").loc[members["image_id"]].set_axis(members.index)
        # An image that stands in for its own patient or study says nothing about either.
        named = rows[["patient_id", "study_id"]].ne(members["image_id"], axis=0)
        merits = {
            "in_test": members["split"] == "test",
            "reviewed": rows["label_source"] == "reviewed",
            "known": rows.notna().sum(axis=1) + named.sum(axis=1),
            "later": members["split"].map(SPLITS.index),
            "is_kept": members["status"] == Status.KEPT,
        }
        members = members.assign(**merits).sort_values(list(merits), ascending=False, kind="stable")
        stays = members.groupby("group")["image_id"].transform("first").set_axis(members["image_id"])
        return stays[stays != stays.index]

    def _audit(self) -> Evidence[AuditSummary]:
        audit, unpruned = self.dataset.evidence(AuditSummary), self.dataset.manifest.unpruned
        # Pruning itself puts the audit out of date, but not what it found about the other rows.
        if audit and (not audit.out_of_date or (unpruned and audit.was_measured_on(unpruned))):
            return audit
        state = "has not been audited" if audit is None else "has changed since its audit"
        raise DataError(f"{self.dataset.folder} {state}. Run `curate audit {self.dataset.folder}` first.")

    def _take(self, ids: pd.Series, kind: str | pd.Series, reason: pd.Series) -> None:
        rows = pd.DataFrame({"image_id": ids, "kind": kind, "reason": reason}).astype("str")
        rows = rows[rows["image_id"].isin(self._left.index)].drop_duplicates("image_id")
        self.chosen.append(rows)
        self._left = self._left.drop(rows["image_id"])
