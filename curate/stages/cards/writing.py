"""The card's files."""

from pathlib import Path

from curate.errors import DataError, require_choice
from curate.files import write_atomically
from curate.progress import remark
from curate.stages.cards.croissant import render_croissant
from curate.stages.cards.document import TEMPLATE_NAMES, Card
from curate.stages.cards.gallery import Gallery
from curate.stages.cards.metadata import yaml_header
from curate.stages.cards.page import pictures_in, render_page
from curate.stages.cards.sources import Sources
from curate.stages.cards.templating import packaged_template
from curate.store import CuratedDataset
from curate.store.card_files import keep_edits, record_card, sealed_readme

_ADVICE = "<!-- Written by curate, which replaces this file. Put your own words in notes.md. -->"


def render_card(
    dataset: CuratedDataset,
    *,
    with_data: bool,
    with_reports: bool = True,
    repo_id: str | None = None,
    omissions: tuple[str, ...] = (),
) -> dict[str, bytes]:
    """The card's files by relative path, the same bytes every time. Nothing is written."""
    card = Card(Sources(dataset, with_data, with_reports, repo_id, omissions))
    files = _files(card, Gallery(dataset))
    if card.problems:
        raise DataError(" ".join(card.problems))
    _report(card)
    return card.pictures.files | files


def write_card(dataset: CuratedDataset, *, strict: bool = False) -> dict[str, object]:
    """Write the card into the curated folder.

    Unless `strict`, a fault in the user's notes or templates, or damaged evidence, is reported and the card
    is written without, so that the command before it keeps its result.
    """
    layout = dataset.layout
    with dataset.writing():
        # Opened again, or a build that ended since the caller looked would lose its shards from README.md.
        current = CuratedDataset(layout.root, tolerant=not strict)
        card, gallery = Card(Sources(current)), Gallery(current)
        files = _files(card, gallery)
        if strict and card.problems:
            raise DataError(f"{' '.join(card.problems)} The card was left as it was.")
        _report(card)
        keep_edits(layout)
        for path, content in files.items():
            write_atomically(layout.root / path, content)
        gallery.clear_away(card.pictures.files | files)
        record_card(layout, files)
    return {
        "warnings": [alert.text for alert in card.alerts],
        "rules": [{"name": a.rule.name, "severity": a.rule.severity.name.lower()} for a in card.alerts],
        "fit_for": card.fitness.phrases("fit"),
        "not_fit_for": card.fitness.phrases("not_fit"),
        "not_shown": card.fitness.phrases("not_shown"),
        "verdicts": card.fitness.records(),
        "remedies": [alert.rule.remedy for alert in card.alerts],
        "missing": [
            {"what": gap.what, "state": gap.state, "command": gap.command, "needs_images": gap.needs_images}
            for gap in card.gaps
        ],
        "pictures_not_shown": list(card.pictures.refused),
        "files": sorted(card.pictures.files | files),
    }


def copy_template(dataset: CuratedDataset, section: str) -> Path:
    """Give the user a section's template to edit, unless they already have it."""
    require_choice("--template", section, TEMPLATE_NAMES)
    packaged = packaged_template(section)
    own = dataset.layout.templates / packaged.name
    if not own.exists():
        write_atomically(own, packaged.read_bytes())
    return own


def _files(card: Card, gallery: Gallery) -> dict[str, bytes]:
    """README.md comes last, since it marks the card as written."""
    text, layout = card.markdown(), card.sources.dataset.layout
    shown = pictures_in(text)
    drawings = [each for each in card.drawings if each.path in shown]
    figures = gallery.charts(drawings)
    figures |= gallery.strips([each for each in card.strips if each.path in shown])
    for address in shown.values():
        card.pictures.locate(address)  # A user's template can show one too.
    page = render_page(card.sources.title, text, card.pictures.files | figures, charts=drawings)
    readme = f"{yaml_header(card.sources)}\n{_ADVICE}\n\n{text}\n"
    return figures | {
        layout.card_page.name: page,
        layout.croissant.name: render_croissant(card),
        layout.readme.name: sealed_readme(readme),
    }


def _report(card: Card) -> None:
    damage = card.sources.dataset.damage or {}
    for problem in (*card.problems, *card.pictures.refused.values(), *damage.values()):
        remark(f"Warning: {problem}")
