"""What a recipe holds: where a corpus comes from, and how its words map to curate's."""

from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from curate.corpora.words import fold
from curate.errors import UsageError
from curate.schema import LONGEST_NAME, NO_FINDING, OLDEST_AGE, RESERVED_NAMES, Finding
from curate.store import about
from curate.vocabulary import column_name, describe, name_of, normal_among, vocabulary

RECIPE_FORMAT = 1
# The set of findings that the rule labeller of reports knows.
RULE_FINDINGS = "chexpert14"

View = Literal["PA", "AP", "LATERAL", "OTHER"]
Reader = Literal[
    "table", "chestxray14", "padchest", "chexpert", "chexpert-plus", "mimic-cxr", "vindr", "openi",
    "kermany", "rsna", "siim", "shenzhen", "montgomery",
]  # fmt: skip
Listing = Literal["folders", "dicom", "huggingface"]
Words = Annotated[list[str], BeforeValidator(lambda words: [words] if isinstance(words, str) else words)]
Names = Annotated[
    list[str], BeforeValidator(lambda names: names.split(",") if isinstance(names, str) else names)
]


def is_free(name: str) -> bool:
    """Whether a finding or an attribute may have this name."""
    return 0 < len(name) <= LONGEST_NAME and name not in RESERVED_NAMES and name not in vocabulary().sets


def _under_column_names(given: object) -> object:
    if isinstance(given, list) and all(isinstance(word, str) for word in given):
        given = {word: word for word in given}
    if not isinstance(given, dict):
        return given
    named: dict[str, object] = {}
    for key, value in given.items():
        name = column_name(str(key))
        if not is_free(name):
            raise ValueError(
                f"{key!r} cannot name a column: it is empty, too long or curate's own. Rename it"
            )
        if name in named:
            raise ValueError(f"two entries would both be the column {name}. Join them, or rename one")
        named[name] = value
    return named


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


class Licence(_Section, about.Licence):
    pass


class FindingTerms(_Section):
    """The source's terms for one finding: words of its label list, or else names of its label columns."""

    terms: Words = []
    reason: str = ""
    narrower: Words = []
    """Terms that count as this finding, and that are each a finding of their own too."""
    unknown_if: Words = []
    """Words of a label list that leave this finding open, as `pneumonia` leaves viral pneumonia."""
    title: str = ""
    caution: str = ""
    disease: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_terms(cls, value: object) -> object:
        return {"terms": value} if isinstance(value, str | list) else value

    @model_validator(mode="after")
    def _has_a_term(self) -> Self:
        if not self.every_term:
            raise ValueError("needs at least one term: the word or column that means it in your table")
        return self

    @property
    def every_term(self) -> list[str]:
        return [*self.terms, *self.narrower]


class Columns(_Section):
    image: str
    patient: str | None = None
    study: str | None = None
    view: str | None = None
    age: str | None = None
    sex: str | None = None
    labels: str | None = None
    report: str | None = None
    manufacturer: str | None = None
    reader: str | None = None
    split: str | None = None
    attributes: Annotated[dict[str, str], BeforeValidator(_under_column_names)] = {}


class Defaults(_Section):
    """Options of `curate build` that suit this corpus. A flag overrules them."""

    findings: Names = []
    views: Names = []
    cohort: Literal["targets", "all"] | None = None
    split: Literal["hash", "official"] | None = None


class TableLayout(_Section):
    """How the generic reader finds and reads a user's own table."""

    file: str = ""
    files: dict[str, Literal["train", "validation", "test"]] = {}
    """In place of one file, a table for each split."""
    listing: Listing | None = None
    """In place of a file, the table is made from the source itself."""
    skip: Words = []
    columns: Columns
    separator: str = Field("|", min_length=1)
    path_parts: int | None = Field(None, ge=1)
    row_per_label: bool = False
    from_path: dict[Literal["patient", "study", "view", "split"], str] = {}
    image_folders: bool = False
    masks: Words = []
    label_reports: Words = []
    """Columns of report text, of the table or a joined one, from which the rule labeller takes the labels."""

    def gives(self, role: str) -> bool:
        named = getattr(self.columns, role) is not None or role in self.from_path
        return named or (role == "split" and bool(self.files))

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if sum(map(bool, (self.file, self.files, self.listing))) != 1:
            raise ValueError("needs one of `file`, the table's name, `files` and `listing`")
        if self.label_reports and self.columns.labels:
            raise ValueError("the labels come from either `columns.labels` or `label_reports`. Remove one")
        self.files = {self._stays_inside(name): split for name, split in self.files.items()}
        if self.skip and not self.listing:
            raise ValueError("`skip` leaves files out of a `listing`; for a table's rows use --where")
        if both := [role for role in self.from_path if getattr(self.columns, role)]:
            raise ValueError(f"{both[0]} is under both `columns` and `from_path`. Remove one")
        return self

    @field_validator("file")
    @classmethod
    def _stays_inside(cls, file: str) -> str:
        path = PureWindowsPath(file)
        if path.anchor or ".." in path.parts:
            raise ValueError("must be a path inside --source or beside the recipe, not absolute or with '..'")
        return file and str(PurePosixPath(*path.parts))


class Recipe(_Section):
    format_version: int = RECIPE_FORMAT
    name: str = Field(pattern=r"^[^\W_][\w.-]*$", max_length=80)
    title: str = ""
    description: str = ""
    homepage: str = ""
    download: str = ""
    archives: list[Words] = []
    labeller: str = "Not stated in the recipe."
    licence: Licence = Licence()
    citation: str = ""
    limits: list[str] = []
    report_language: Literal["en", "es"] | None = None

    reader: Reader = "table"
    table: TableLayout | None = None
    label_source: str = "table"

    findings: Annotated[dict[str, FindingTerms], BeforeValidator(_under_column_names)] = {}
    other_terms: Words = []
    neutral_terms: Words = []
    unlabelled_terms: Words = []
    exclude_terms: Words = []
    values: dict[Literal["positive", "negative", "uncertain", "unknown"], Words] = {}
    blank: Literal["negative", "unknown"] | None = None
    """What an empty label cell means. If None, each column shows it: negative only where it never says no."""

    views: dict[View | Literal["unknown"], Words] = {}
    default_view: View | None = None
    sexes: dict[Literal["F", "M", "unknown"], Words] = {}
    youngest_age: int = Field(0, ge=0, le=OLDEST_AGE)
    splits: dict[Literal["train", "validation", "test"], Words] = {}
    defaults: Defaults = Defaults()

    # Private, so that no local path reaches a manifest.
    _folder: Path | None = PrivateAttr(None)

    @property
    def folder(self) -> Path | None:
        """Where a user's recipe file lies; None for a recipe that ships with curate."""
        return self._folder

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.title = self.title or self.name
        if self.reader == "table" and self.table is None:
            raise ValueError("needs a `table` section, with `file` and `columns`")
        if self.reader != "table" and self.table is not None:
            raise ValueError(f"the {self.reader} reader finds its own tables: remove `table` or `reader`")
        if self.reader != "table":
            self.blank = self.blank or "negative"
        if self.table and self.table.label_reports:
            self._describe_report_labels()
        if self.table and self.table.columns.labels and not self.findings:
            raise ValueError("`table.columns.labels` needs `findings`, to say what its words mean")
        if self.table and self.table.row_per_label and not self.table.columns.labels:
            raise ValueError("`table.row_per_label` needs `table.columns.labels`")
        if len([name for name in self.findings if name_of(name) == NO_FINDING]) > 1:
            raise ValueError(f"two findings mean a normal image. List their terms under {NO_FINDING}")
        if self.table and (both := self.findings.keys() & self.table.columns.attributes.keys()):
            raise ValueError(f"{min(both)} is both a finding and an attribute. Rename one")
        _refuse_two_meanings(
            {
                NO_FINDING: self.terms_of(self.normal),
                "a disease": self.disease_terms,
                "other_terms": self.other_terms,
                "neutral_terms": self.neutral_terms,
                "unlabelled_terms": self.unlabelled_terms,
                "exclude_terms": self.exclude_terms,
            }
        )
        for section in (self.views, self.sexes, self.values, self.splits):
            _refuse_two_meanings({str(meaning): words for meaning, words in section.items()})
        return self

    def _describe_report_labels(self) -> None:
        self.label_source = "report-rules" if self.label_source == "table" else self.label_source
        if not self.findings:
            self.findings = {name: FindingTerms(terms=[name]) for name in vocabulary().sets[RULE_FINDINGS]}
            self.defaults.findings = self.defaults.findings or [RULE_FINDINGS]
            for name, entry in vocabulary().findings.items():
                if name not in self.findings and (kinds := [n for n in entry.narrower if n in self.findings]):
                    self.findings[name] = FindingTerms(narrower=kinds)

    def labelled_from(self, reports: list[str]) -> "Recipe":
        """This recipe as `--label-reports` changes it."""
        if self.table is None:
            raise UsageError(f"--label-reports is for your own data, and {self.name} has labels of its own.")
        fields = self.model_dump()
        fields["table"] |= {"label_reports": reports, "row_per_label": False}
        fields["table"]["columns"]["labels"] = None
        recipe = Recipe.model_validate(fields)
        recipe._folder = self._folder
        return recipe

    @property
    def normal(self) -> str | None:
        return normal_among(self.findings)

    def describe(self, name: str) -> Finding:
        """A finding as the vocabulary has it, with what this recipe says instead."""
        mapped = self.findings.get(name)
        if mapped is None:
            return describe(name)
        own = mapped.model_dump(include={"title", "caution", "disease"}, exclude_defaults=True)
        return describe(name, mapped.terms).model_copy(update=own)

    def terms_of(self, finding: str | None) -> list[str]:
        return self.findings[finding].every_term if finding in self.findings else []

    @property
    def finding_terms(self) -> list[str]:
        return list(dict.fromkeys(term for name in self.findings for term in self.terms_of(name)))

    @property
    def diseases(self) -> list[str]:
        return [name for name in self.findings if self.describe(name).disease and name != self.normal]

    @property
    def disease_terms(self) -> list[str]:
        return [term for name in self.diseases for term in self.terms_of(name)]

    def as_stored(self) -> dict[str, Any]:
        """The recipe as JSON, for a manifest."""
        return self.model_dump(mode="json")


def _refuse_two_meanings(section: dict[str, list[str]]) -> None:
    seen: dict[str, str] = {}
    for meaning, words in section.items():
        for word in words:
            if seen.setdefault(fold(word), meaning) != meaning:
                raise ValueError(f"{word!r} is listed under both {seen[fold(word)]} and {meaning}")
