"""`manifest.json`: what a dataset was built from, how, and the checksums of what came out."""

import json
import math
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from curate.conditions import Condition, parse_condition
from curate.files import hash_values
from curate.schema import SPLITS, VIEWS, Schema
from curate.store import migrate
from curate.store.about import About, Licence
from curate.store.checksums import Damaged, unseal
from curate.vocabulary import PAPER

FORMAT_VERSION = 3
MOST_CONDITIONS = 50


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, serialize_by_alias=True)


class BuildSettings(_Frozen):
    """The options that decide what a dataset holds. Each is the `curate build` flag of the same name."""

    labels_only: bool = False
    size: Annotated[int, Field(ge=16, le=8192)] = 512
    views: tuple[str, ...] = ("PA",)
    cohort: Literal["targets", "all"] = "targets"
    uncertain: Literal["negative", "positive", "drop"] = "negative"
    balance: Literal["oss", "oss-all", "none"] = "oss"
    majority_ratio: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0
    balance_before_split: bool = False
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 34
    findings: tuple[str, ...] = (PAPER,)
    """The sets and names that were asked for. The manifest's schema has the findings that they gave."""
    split: Literal["hash", "official", "sources"] = "hash"
    """`sources` is a merge's, in which each row keeps the split that it had."""
    fractions: tuple[float, float, float] = (80, 10, 10)
    where: Annotated[tuple[str, ...], Field(max_length=MOST_CONDITIONS)] = ()
    one_per_patient: bool = False
    join: tuple[Annotated[str, Field(pattern=r"^[^/\\]+$")], ...] = ()
    """The joined tables' file names, without their folders."""
    join_columns: tuple[str, ...] = ()

    @field_validator("views")
    @classmethod
    def _in_canonical_order(cls, views: tuple[str, ...]) -> tuple[str, ...]:
        permitted = (*VIEWS, "UNKNOWN")
        given = {view.strip().upper() for view in views}
        if not given or not given <= set(permitted):
            raise ValueError(f"should be some of {', '.join(permitted)}")
        return tuple(view for view in permitted if view in given)

    @field_validator("fractions", mode="before")
    @classmethod
    def _as_percentages(cls, given: Any) -> tuple[float, ...]:
        try:
            shares = [float(share) for share in (given.split(",") if isinstance(given, str) else given)]
        except (TypeError, ValueError):
            shares = []
        scale = 100 if math.isclose(sum(shares), 1) else 1
        if len(shares) != 3 or min(shares) < 0 or not math.isclose(scale * sum(shares), 100):
            raise ValueError("should be the shares of train, validation and test, which add up to 100")
        return tuple(round(scale * share, 6) for share in shares)

    @field_validator("where")
    @classmethod
    def _parsed(cls, conditions: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(str(parse_condition(text)) for text in conditions))

    @property
    def conditions(self) -> list[Condition]:
        return [parse_condition(text) for text in self.where]


class Hashes(_Frozen):
    """The parts of the fingerprint. A labels-only dataset has no `pixels`, and most have no `attributes`."""

    labels: str
    pixels: str | None
    selection: str
    attributes: str | None = None

    def fingerprint(self) -> str:
        return hash_values(self.labels, self.pixels, self.selection, *filter(None, [self.attributes]))


class Shard(_Frozen):
    # The pattern keeps a manifest from naming a file outside its own folder.
    path: Annotated[str, Field(pattern=r"^(data/[\w-]+\.parquet|pruned/[\w-]+\.pictures)$")]
    split: str
    balanced_out: bool
    rows: int
    bytes: int
    sha256: str
    content: str | None = None
    """A hash of its rows. It ends the name, unless the shard replaced a damaged one."""


class MergedSource(_Frozen):
    name: str
    recipe: str
    title: str
    fingerprint: str
    synthetic: bool
    size: int
    licence: Licence


class Merge(_Frozen):
    sources: tuple[MergedSource, ...]
    test_on: str | None


class Manifest(_Frozen):
    """Holds no local path, image identifier or row of the corpus."""

    format_version: int = FORMAT_VERSION
    name: str
    fingerprint: str
    hashes: Hashes
    recipe: dict[str, Any]
    settings: BuildSettings
    task: Schema = Field(alias="schema")  # Pydantic keeps the name `schema` for itself.
    synthetic: bool = False
    bundled_tables: bool = False
    versions: dict[str, str] = {}
    tables: dict[str, str] = {}
    shards: tuple[Shard, ...] = ()
    pruned_shards: tuple[Shard, ...] = ()
    """They keep the pruned pictures for `--revert`, and are never loaded or exported."""
    ledger_sha256: str | None = None
    corrections_sha256: str | None = None
    pruned_sha256: str | None = None
    unpruned: Hashes | None = None
    """What `hashes` would be without pruning, if any row is pruned."""
    merge: Merge | None = None

    def loading_header(self) -> dict[str, Any]:
        """The part of the card's YAML header that makes `datasets.load_dataset` work.

        Shards are named by their content and listed one by one; with a glob, `datasets` would serve the
        rows it cached before a rebuild. Empty splits are left out because they break loading.
        """
        configs = []
        for config in ("default", "unbalanced"):
            shards = self.shards_of(config)
            paths = {split: [shard.path for shard in shards if shard.split == split] for split in SPLITS}
            files = [{"split": split, "path": paths[split]} for split in SPLITS if paths[split]]
            configs.append({"config_name": config, "data_files": files})
        return {"configs": configs}

    @property
    def stored_shards(self) -> tuple[Shard, ...]:
        """Every shard in the folder, those of pruned pictures too."""
        return (*self.shards, *self.pruned_shards)

    def shards_of(self, config: str) -> list[Shard]:
        return [shard for shard in self.shards if config == "unbalanced" or not shard.balanced_out]

    @property
    def about(self) -> About:
        return About.model_validate(self.recipe)


def parse_manifest(content: bytes, origin: str, ledger: Path | None = None) -> Manifest:
    """Read a manifest of any released format. `origin` names it in errors."""
    try:
        version = json.loads(content)["format_version"]
        migrate.require_known_format(origin, version, FORMAT_VERSION, "delete it and build again")
        return Manifest.model_validate(migrate.manifest(unseal(content), ledger))
    except (ValueError, KeyError, TypeError) as error:
        raise Damaged(
            f"{origin} is damaged or was not written by curate. Restore it from a copy, or delete it and run "
            "the same `curate build` again, which keeps reviews and evidence."
        ) from error
