"""Which rows belong in the dataset."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from curate.cohort.filters import commonest_values, failed_condition, surplus_images
from curate.conditions import ONE_PER_PATIENT
from curate.errors import DataError
from curate.schema import UNCERTAIN, Notice, Schema, Status
from curate.store import BuildSettings
from curate.wording import listed

# The notice that names the words, where words that the recipe lacks may be why rows have a status.
_UNKNOWN_WORDS = {Status.OTHER_VIEW: "unknown_view", Status.NO_TARGET_FINDING: "unknown_label"}
_MOST_NAMED = 5


@dataclass(frozen=True)
class Cohort:
    schema: Schema
    settings: BuildSettings

    def judge(self, table: pd.DataFrame, *, hopeful: bool = False) -> pd.DataFrame:
        """Add each row's `status`: `kept`, or the first reason to drop it that the table alone can give.

        If `hopeful`, a row passes for what the table does not know of it and its file might.
        """
        settings = self.settings
        failed = failed_condition(table, settings.conditions, hopeful=hopeful)
        views = (*settings.views, *["UNKNOWN"] * hopeful)
        # What is no radiograph has no view either, and the ledger gives the first as the cause.
        excluded_as = table.get("detail", pd.Series(index=table.index, dtype="str")).where(table["excluded"])
        in_view = table["view"].fillna("UNKNOWN").isin(views) | excluded_as.notna()
        reasons = {
            Status.OTHER_VIEW: ~in_view.to_numpy(bool),
            Status.EXCLUDED_BY_SOURCE: table["excluded"].to_numpy(bool),
            Status.FILTERED: failed.notna().to_numpy(),
        }
        if settings.uncertain == "drop":
            reasons[Status.UNCERTAIN] = any_is(table, self.schema.names, UNCERTAIN)
        if settings.cohort == "targets":
            reasons[Status.NO_TARGET_FINDING] = ~self.positives(table).any(axis=1)
        reasons[Status.KEPT] = np.ones(len(table), bool)
        first = np.argmax(list(reasons.values()), axis=0)
        status = pd.array([status.value for status in reasons], dtype="str").take(first)
        detail = failed.where(status == Status.FILTERED.value).fillna(excluded_as)
        return table.assign(status=status, detail=detail)

    def one_per_patient(self, table: pd.DataFrame) -> pd.DataFrame:
        """The last of the filters, so that nobody is lost to an image that would have been dropped anyway."""
        if self.settings.one_per_patient:
            surplus = surplus_images(table[table["status"] == Status.KEPT], self.settings.seed)
            table.loc[surplus, ["status", "detail"]] = Status.FILTERED.value, ONE_PER_PATIENT
        return table

    def positives(self, table: pd.DataFrame) -> np.ndarray:
        """Rows by findings, under the policy for uncertain labels."""
        masks = [self.schema.masks(table, name, self.settings.uncertain)[0] for name in self.schema.names]
        return np.array(masks).T

    def labels(self, table: pd.DataFrame) -> pd.Series:
        """The `labels` column: each row's positive findings, as positions in the schema."""
        positive = self.positives(table)
        offsets = np.append(0, positive.sum(axis=1).cumsum()).astype(np.int32)
        labels = pa.ListArray.from_arrays(offsets, positive.nonzero()[1].astype(np.int64))
        return pd.Series(pd.arrays.ArrowExtensionArray(labels), index=table.index)

    def lost_findings(
        self, table: pd.DataFrame, mapped: Collection[str], notices: Sequence[Notice]
    ) -> list[Notice]:
        """Findings with no positive image left, where words that the recipe lacks may be the cause."""
        unknown = {each.code: each for each in notices if each.code in _UNKNOWN_WORDS.values()}
        if not unknown:
            return []
        kept, viewless = (table["status"] == Status.KEPT).to_numpy(), table["view"].isna().to_numpy()
        lost: dict[str, list[str]] = {code: [] for code in unknown}
        for name, positive in zip(self.schema.names, self.positives(table).T, strict=True):
            cause = "unknown_view" if positive.any() else "unknown_label"
            explained = viewless[positive].any() if positive.any() else name in mapped
            if cause in lost and explained and not (positive & kept).any():
                lost[cause].append(self.schema.title(name))
        return [
            Notice(
                "finding_lost",
                len(titles),
                "[finding has|findings have] no positive image "
                f"({listed(titles, _MOST_NAMED)}), perhaps because of {code.removeprefix('unknown_')} words "
                "that the recipe does not list",
                unknown[code].examples,
            )
            for code, titles in lost.items()
            if titles
        ]

    def require_rows(self, table: pd.DataFrame, origin: str, notices: Sequence[Notice] = ()) -> None:
        counts = table["status"].value_counts()
        if Status.KEPT in counts:
            return
        views = ",".join(sorted(table["view"].fillna("UNKNOWN").unique()))
        wanted = " or ".join(self.settings.views)
        explanations = {
            Status.OTHER_VIEW: f"are not {wanted} (to keep every view, add --views {views})",
            Status.EXCLUDED_BY_SOURCE: "are marked for exclusion, contradict a copy, or are not radiographs",
            Status.UNCERTAIN: "have an uncertain label (to keep them, add --uncertain negative)",
            Status.NO_TARGET_FINDING: "have none of the findings (to keep them, add --cohort all)",
        }
        words = ""
        for status, code in _UNKNOWN_WORDS.items():
            for each in (each for each in notices if each.code == code and status in counts):
                # The option would only keep rows that were not understood.
                explanations[status] = explanations[status].partition(" (")[0]
                words += f" {each.count:,} {each.message} The words: {'; '.join(each.examples)}."
        reasons = [f"{counts[status]:,} {text}" for status, text in explanations.items() if status in counts]
        reasons += [
            f"{failing:,} do not meet {condition} (its values: {commonest_values(table, condition)})"
            for condition in self.settings.conditions
            if (failing := (table["detail"] == str(condition)).sum())
        ]
        why = "; ".join(reasons) or "it is empty"
        raise DataError(f"No row of {origin} is left to build from: {why}.{words}")


def any_is(table: pd.DataFrame, findings: tuple[str, ...], code: int) -> np.ndarray:
    """The rows in which one of the findings has this value."""
    found = np.zeros(len(table), bool)
    for name in findings:
        found |= table[name].to_numpy("float32", na_value=np.nan) == code
    return found
