"""Every row of the ledger with all that is known of it, held in arrays so that any filter is quick."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curate.evidence.audit import AuditSummary
from curate.groups import attribute_groups
from curate.measure.grouping import hidden_sources
from curate.measure.predictions_file import read_predictions
from curate.measure.slices import images_meeting
from curate.schema import AGE_GROUPS, IN_DATASET, SEXES, SPLITS, UNCERTAIN, VIEWS, Status
from curate.stages.explore.facets import Category, Facets, Tags
from curate.store import CuratedDataset
from curate.wording import agree

AUDIT = "audit"
_ALWAYS_OFFERED = ("split", "status", "view")


def in_words(name: str) -> str:
    return name.replace("_", " ").capitalize()


class Catalogue:
    """Rows go by their place in the order of `image_id`. Labels have their corrections applied."""

    def __init__(self, dataset: CuratedDataset, predictions: Mapping[str, Path]) -> None:
        self.dataset, self.schema = dataset, dataset.schema
        self.rows = _current_rows(dataset)
        self.image_ids = pd.Index(self.rows["image_id"])
        self.in_dataset = self.rows["status"].isin(IN_DATASET).to_numpy()
        self.warnings: list[str] = []
        self.models: dict[str, dict[str, np.ndarray]] = {}
        """Each model's probabilities of each finding, NaN where it gives none."""
        self.doubts: dict[str, np.ndarray] = {}
        """The audit's chance that each finding's label is wrong, NaN where it has none."""
        self.weak: set[str] = set()

        size, title = len(self.rows), {finding.name: finding.title for finding in self.schema.findings}
        self.present = Tags("Has", size, title.__getitem__, narrows=True)
        self.absent = Tags("Does not have", size, title.__getitem__, narrows=True)
        self.uncertain = Tags("Uncertain label", size, title.__getitem__)
        self.doubted = Tags("Label doubted by the audit", size, title.__getitem__)
        self.issues = Tags("Image checks", size, in_words)
        for name in self.schema.names:
            positive, known = self.schema.masks(self.rows, name, dataset.settings.uncertain)
            self.present.add(name, positive)
            self.absent.add(name, known & ~positive)
            self.uncertain.add(name, self.rows[name].to_numpy("int8", na_value=0) == UNCERTAIN)
        self.rows = self.rows.drop(columns=[*self.schema.names, "labels"], errors="ignore")

        self._twins = self._exact_copies()
        self.copy_groups = self._groups([self._twins, self._read_audit()])
        for name, path in predictions.items():
            self._read_predictions(name, path)
        self.facets = self._facets()

    def add_slice(self, name: str) -> str:
        """Offer each condition of one of `evaluate`'s slices as a filter. Returns the link to them."""
        conditions = Tags("Slice", len(self.rows), narrows=True)
        for condition, image_ids in images_meeting(self.dataset, name).items():
            conditions.add(condition, self.mask_of(self.places(image_ids)))
        self.facets = {"slice": conditions, **self.facets}
        return "#" + urlencode({"slice": conditions.values}, doseq=True)

    def places(self, image_ids: Sequence[str] | pd.Series) -> np.ndarray:
        """The row of each image, or -1."""
        return self.image_ids.get_indexer(pd.Index(image_ids, dtype="str"))

    def mask_of(self, places: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self.rows), bool)
        mask[places[places >= 0]] = True
        return mask

    def targets(self, finding: str) -> np.ndarray:
        """1, 0, or NaN where the corpus gives no label."""
        absent = np.where(self.absent.mask([finding]), np.float32(0), np.float32("nan"))
        return np.where(self.present.mask([finding]), np.float32(1), absent)

    def pictured_by(self) -> list[str]:
        """The image to show for each row. An exact copy was not stored, and its twin has the same pixels."""
        places = np.arange(len(self.rows))
        places[self._twins[0]] = self._twins[1]
        return list(self.image_ids[places].to_numpy(object))

    def _read_audit(self) -> np.ndarray:
        """Take in its probabilities and flags, and return its pairs of look-alikes."""
        audit = self.dataset.evidence(AuditSummary)
        if audit is None or audit.out_of_date:
            state = (
                "There is no audit, so nothing is flagged" if audit is None else "The audit is out of date"
            )
            self.warnings.append(f"{state}. Run `curate audit {self.dataset.folder}`.")
        if audit is None:
            return np.empty((2, 0), int)
        self.weak = {name for name, each in audit.summary.findings.items() if each.trust == "weak"}
        labels = audit.table("labels")[["image_id", "finding", "given", "probability", "doubt", "flagged"]]
        labels = labels.assign(image_id=self.places(labels["image_id"]))
        labels = labels[(labels["image_id"] >= 0) & labels["finding"].isin(self.schema.names)]
        for finding, queue in labels.groupby("finding", sort=False):
            places = queue["image_id"].to_numpy()
            self.models.setdefault(AUDIT, {})[finding] = self._spread(places, queue["probability"].to_numpy())
            # A label that has been corrected since is no longer the one that was doubted.
            stands = self.targets(finding)[places] == queue["given"].to_numpy()
            self.doubts[finding] = self._spread(places[stands], queue["doubt"].to_numpy()[stands])
            self.doubted.add(finding, self.mask_of(places[stands & queue["flagged"].to_numpy()]))
        if audit.summary.images is None:
            return np.empty((2, 0), int)
        flags = audit.table("images")
        for issue, flagged in flags.groupby("issue"):
            self.issues.add(issue, self.mask_of(self.places(flagged["image_id"])))
        pairs = np.array([self.places(flags[column]) for column in ("image_id", "other_image_id")])
        return pairs[:, (pairs >= 0).all(axis=0)]

    def _read_predictions(self, name: str, path: Path) -> None:
        places = np.flatnonzero(self.in_dataset)
        predicted = read_predictions(
            path, self.rows["image_id"].iloc[places], self.schema, self.dataset.folder
        )
        probabilities = predicted.probabilities
        gaps = {
            "[image of the file is|images of the file are] not in the dataset": predicted.unknown_images,
            "[image has|images have] no prediction": int(np.isnan(probabilities).all(axis=1).sum()),
        }
        self.warnings += [f"{path.name}: {n:,} {agree(n, what)}." for what, n in gaps.items() if n]
        self.models[name] = {
            finding: self._spread(places, column)
            for finding, column in zip(self.schema.names, probabilities.T, strict=True)
            if not np.isnan(column).all()
        }

    def _spread(self, places: np.ndarray, values: np.ndarray) -> np.ndarray:
        spread = np.full(len(self.rows), np.nan, np.float32)
        spread[places] = values
        return spread

    def _exact_copies(self) -> np.ndarray:
        """The rows that the build dropped as copies, over those that it kept in their place."""
        if "pixel_sha256" not in self.rows:
            return np.empty((2, 0), int)
        pixels = self.rows["pixel_sha256"].rename_axis("place").reset_index().dropna()
        dropped = (self.rows["status"] == Status.DUPLICATE).to_numpy()[pixels["place"]]
        kept = pixels[self.in_dataset[pixels["place"]]].drop_duplicates("pixel_sha256")
        return pixels[dropped].merge(kept, on="pixel_sha256")[["place_x", "place_y"]].to_numpy(int).T

    def _groups(self, pairs: list[np.ndarray]) -> np.ndarray:
        """A number that the copies of one picture share, or -1 for an image without any."""
        links, size = np.concatenate(pairs, axis=1), len(self.rows)
        graph = coo_array((np.ones(links.shape[1]), tuple(links)), shape=(size, size))
        return np.where(self.mask_of(links.ravel()), connected_components(graph, directed=False)[1], -1)

    def _facets(self) -> Facets:
        rows = self.rows
        categories = {
            "split": Category.of("Split", rows["split"], SPLITS, in_words),
            "status": Category.of("Status", rows["status"], [status.value for status in Status], in_words),
            "view": Category.of("View", rows["view"], VIEWS),
            "sex": Category.of("Sex", rows["sex"], SEXES),
            "age_group": Category.of("Age", rows["age_group"], AGE_GROUPS),
            "label_source": Category.of("Label source", rows["label_source"]),
        }
        for key, sources in hidden_sources(self.dataset, rows["image_id"]).items():
            categories[key] = Category.of(
                in_words(key), pd.Series(sources), list(sources.categories), in_words
            )
        for attribute in self.schema.attributes:
            key, title = f"attribute.{attribute.name}", in_words(attribute.name)
            if attribute.kind == "category":
                categories[key] = Category.of(title, rows[attribute.name])
            elif attribute.kind == "number":
                quartiles = attribute_groups(rows, attribute)
                categories[key] = Category.of(title, pd.Series(quartiles), quartiles.categories.tolist())
        facets: Facets = {
            "finding": self.present,
            "check": self.issues,
            **{key: each for key, each in categories.items() if key in _ALWAYS_OFFERED or each.values[1:]},
            **{"without": self.absent, "uncertain": self.uncertain, "doubted": self.doubted},
        }
        return {key: facet for key, facet in facets.items() if facet.values}


def _current_rows(dataset: CuratedDataset) -> pd.DataFrame:
    rows = dataset.ledger()
    if not rows["image_id"].is_monotonic_increasing:
        rows = rows.sort_values("image_id", ignore_index=True)
    if dataset.manifest.corrections_sha256:
        columns = [*dataset.schema.names, "label_source"]
        loaded = dataset.rows(columns=columns)
        places = pd.Index(rows["image_id"]).get_indexer(loaded["image_id"])
        for column in columns:
            rows.loc[places, column] = loaded[column].array
    return rows
