"""From a curated folder to the card's Markdown, section by section."""

from importlib import import_module

from curate.errors import DataError
from curate.resources.reference import CITATION
from curate.stages.cards import templating
from curate.stages.cards.fitness import Fitness
from curate.stages.cards.markdown import anchor, code, mid_sentence, tidy
from curate.stages.cards.notes import rewrite_notes
from curate.stages.cards.opening import opening_values
from curate.stages.cards.own_pictures import OwnPictures
from curate.stages.cards.rules import Severity
from curate.stages.cards.section import Section, Values
from curate.stages.cards.sources import Sources

CHAPTERS = {
    "Verdicts": ("verdicts",),
    "Shortcuts": ("shortcuts",),
    "Composition": ("composition", "merged", "examples", "demographics", "attributes", "flow"),
    "Labels": ("labels",),
    "Shift": ("distance", "shift"),
    "Bias": ("prevalence", "treatment", "painted", "removed", "bias"),
    "The user's models": ("evaluated",),
    "Label quality": ("label_quality", "flagged", "review", "reports"),
    "Validation": ("validation", "unstated"),
    "Limits": ("limits",),
    "Use": ("usage",),
    "Licence and citation": ("licence",),
}
CHAPTER_OF = {name: chapter for chapter, names in CHAPTERS.items() for name in names}
# Among warnings of one severity: shortcuts and wrong labels spoil every figure, and size is plain to see.
_URGENCY = (
    *("Shortcuts", "Validation", "Label quality", "Verdicts", "Labels"),
    *("Bias", "Shift", "Composition", "The user's models"),
)
SHOWN_WARNINGS = 3  # But no serious one is folded away.
OPENING = "opening"
TEMPLATE_NAMES = (OPENING, *CHAPTER_OF)


def section_class(name: str) -> type[Section]:
    return getattr(import_module(f"{__package__}.sections.{name}"), name.title().replace("_", ""))


class Card:
    """Everything that a card says, gathered before any of it is written or drawn."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.sections = {name: section_class(name)(name, sources) for name in CHAPTER_OF}
        parts = self.sections.values()
        self.facts = [fact for part in parts for fact in part.facts]
        self.gaps = [gap for part in parts for gap in part.gaps]
        self.drawings = [drawing for part in parts for drawing in part.drawings]
        self.strips = [strip for part in parts for strip in part.strips]
        self.alerts = sorted(
            (alert for part in parts for alert in part.alerts),
            key=lambda alert: (-alert.rule.severity, _URGENCY.index(CHAPTER_OF[alert.section])),
        )
        self.fitness = Fitness(sources, self.alerts)
        self.sections["verdicts"].values = self.fitness.chapter()
        # What is wrong with the user's notes or templates. The card is whole without them.
        self.problems: list[str] = []
        self.pictures = OwnPictures(
            sources, [each.path for each in self.drawings] + [each.path for each in self.strips]
        )

    def markdown(self) -> str:
        self.problems = self._misnamed_templates()
        chapters = {chapter: text for chapter in CHAPTERS if (text := self._chapter(chapter).strip())}
        if notes := self._notes():
            chapters = {"Notes": notes} | chapters
        opening = tidy(self._render(OPENING, opening_values(self.sources) | self._summary(list(chapters))))
        return "\n\n".join([opening, *(f"## {title}\n\n{text}" for title, text in chapters.items())]) + "\n"

    def _chapter(self, chapter: str) -> str:
        names = CHAPTERS[chapter]
        parts = [
            self._render(name, values) for name in names if (values := self.sections[name].values) is not None
        ]
        parts = [part for part in parts if part.strip()]
        if gaps := [gap for gap in self.gaps if gap.section in names]:
            heading = "### Still to measure\n\n" if parts else ""
            parts.append(heading + templating.render("card/gaps", {"gaps": gaps}))
        if chapter == "Validation":
            parts.insert(1, templating.render("card/sources", self._provenance()))
        return tidy("\n\n".join(parts))

    def _summary(self, chapters: list[str]) -> Values:
        gaps: dict[str, list[str]] = {}
        for gap in self.gaps:
            gaps.setdefault(gap.state, []).append(mid_sentence(gap.what))
        warnings = []
        for alert in self.alerts:
            chapter, severity = CHAPTER_OF[alert.section], alert.rule.severity.name.capitalize()
            warnings.append(
                alert.record() | {"severity": severity, "chapter": chapter, "anchor": anchor(chapter)}
            )
        serious = sum(alert.rule.severity is Severity.SERIOUS for alert in self.alerts)
        return {
            "shown_warnings": max(SHOWN_WARNINGS, serious),
            "fitness": {
                "fit": self.fitness.phrases("fit"),
                "unfit": self.fitness.phrases("not_fit"),
                "not_shown": self.fitness.phrases("not_shown"),
            },
            "warnings": warnings,
            "gaps": gaps,
            "chapters": {title: anchor(title) for title in chapters},
        }

    def _provenance(self) -> Values:
        shown = [each for each in self.sections.values() if each.files_read and each.values is not None]
        rules = enumerate((alert.rule for alert in self.alerts), 1)
        return {
            "files": [[code(each.name), ", ".join(sorted(each.files_read))] for each in shown],
            "rules": [[number, code(rule.name), rule.raised_when] for number, rule in rules],
        }

    def _render(self, name: str, values: Values) -> str:
        values = values | {key: value for key, value in self._shared_values().items() if key not in values}
        own = self.sources.dataset.words.templates / f"{name}{templating.SUFFIX}"
        if own.exists():
            try:
                return templating.render_own(own, values)
            except DataError as error:
                self.problems.append(str(error))
        return templating.render(f"card/{name}", values)

    def _shared_values(self) -> Values:
        """What every template is given, beside its section's own values."""
        manifest, schema = self.sources.dataset.manifest, self.sources.dataset.schema
        return {
            "schema": schema,
            "normal": schema.normal and schema.title(schema.normal),
            "about": manifest.about,
            "licence": manifest.about.licence,
            "synthetic": manifest.synthetic,
            "merged": manifest.merge is not None,
            "official": manifest.settings.split == "official",
            "labels_only": manifest.settings.labels_only,
            "views": manifest.settings.views,
            "seed": manifest.settings.seed,
            "with_data": self.sources.with_data,
            "citation": CITATION,
        }

    def _misnamed_templates(self) -> list[str]:
        return [
            f"{path} is named after no section, so it is not used. Name it SECTION{templating.SUFFIX}, where "
            f"SECTION is one of {', '.join(TEMPLATE_NAMES)}."
            for path in sorted(self.sources.dataset.words.templates.glob("[!.]*.j2"))
            if path.name.removesuffix(templating.SUFFIX) not in TEMPLATE_NAMES
        ]

    def _notes(self) -> str:
        path = self.sources.dataset.words.notes
        try:
            text = path.read_text("utf-8-sig") if path.exists() else ""
        except UnicodeDecodeError:
            self.problems.append(f"{path} is not UTF-8 text, so it is not on the card. Save it as UTF-8.")
            return ""
        return text and rewrite_notes(text, [*map(anchor, CHAPTERS), "#sources"], self.pictures.locate)
