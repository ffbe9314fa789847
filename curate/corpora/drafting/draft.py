"""What has been guessed of a source."""

from collections import Counter
from dataclasses import dataclass, field

from curate.corpora.recipe import Listing
from curate.schema import NO_FINDING
from curate.vocabulary import ALL, PAPER, name_of, paper_schema, vocabulary

_ORIGINS = {"folders": "folders of images", "dicom": "DICOM headers", "huggingface": "a Hugging Face dataset"}


@dataclass
class Draft:
    rows: int = 0
    file: str = ""
    files: dict[str, str] = field(default_factory=dict)
    """In place of one file, the split of each of several."""
    listing: Listing | None = None
    skip: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    """The table's column for each role."""
    from_path: dict[str, str] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    path_parts: int | None = None
    separator: str = "|"
    row_per_label: bool = False
    image_folders: bool = False
    masks: list[str] = field(default_factory=list)
    findings: dict[str, list[str]] = field(default_factory=dict)
    narrower: dict[str, list[str]] = field(default_factory=dict)
    """By finding, the terms that count as it and are findings of their own too."""
    unknown_if: dict[str, list[str]] = field(default_factory=dict)
    """By finding, the terms that leave it open."""
    splits: dict[str, list[str]] = field(default_factory=dict)
    """The words of a column such as `is_test`."""
    label_reports: list[str] = field(default_factory=list)
    own_terms: list[str] = field(default_factory=list)
    """Labels that curate does not know, which were drafted as findings under their own names."""
    denials: list[str] = field(default_factory=list)
    """Labels such as `non-covid`, which say only what an image does not show."""
    counts: dict[str, int] = field(default_factory=dict)
    """How many rows have each label."""
    views: list[str] = field(default_factory=list)
    """Those to keep, where PA alone would lose most of the images."""
    unknown: dict[str, Counter[str]] = field(default_factory=dict)
    """Words that need a decision, with their counts, under `terms`, `values`, `views` and `sexes`."""
    questions: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Choices on which the labels or splits depend, so that nothing is built until the user makes them."""
    build_options: list[str] = field(default_factory=list)
    """The flags that match the draft's defaults."""

    def gives(self, role: str) -> bool:
        return role in self.columns or role in self.from_path or (role == "split" and bool(self.files))

    @property
    def origin(self) -> str:
        return _ORIGINS[self.listing] if self.listing else self.file or ", ".join(self.files)

    @property
    def terms_by_finding(self) -> dict[str, list[str]]:
        return {
            name: list(dict.fromkeys([*terms, *self.narrower.get(name, [])]))
            for name, terms in self.findings.items()
        }

    @property
    def default_sets(self) -> list[str]:
        """Every label found; and the paper's six too, where a table is mostly theirs."""
        if self.denials:
            named = {term for terms in self.findings.values() for term in terms}
            kinds = (name_of(term) for terms in self.narrower.values() for term in terms if term not in named)
            return list(dict.fromkeys([*self.findings, *kinds]))
        diseases = self.findings.keys() - {NO_FINDING}
        others = diseases - set(paper_schema().names)
        if not self.findings or not (self.listing or others):
            return []
        # The set `all` has only what the source itself names.
        gathering = [
            name for name, terms in self.findings.items() if not terms and name not in self._stand_ins
        ]
        mostly_the_paper_s = not self.listing and 2 * len(others) < len(diseases)
        return [PAPER, ALL, *gathering] if mostly_the_paper_s else [ALL, *gathering]

    @property
    def built(self) -> dict[str, list[str]]:
        """The findings that a build has unless it is told otherwise, with their terms."""
        has_all = self.denials or not self.default_sets or PAPER in self.default_sets
        return {
            name: terms
            for name, terms in self.terms_by_finding.items()
            if has_all or self.findings[name] or name not in self._stand_ins
        }

    @property
    def _stand_ins(self) -> set[str]:
        """Findings whose narrower ones are no kinds of them: a nodule is not a cancer."""
        return set(vocabulary().roles.stand_ins.values())
