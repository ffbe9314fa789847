"""A folder that the first release built, audited, checked, reviewed and benchmarked. Never regenerate it.

It is all synthetic. Its `templates/` holds that release's own, as a user who had edited each would have them.
"""

import re
import shutil
from pathlib import Path

import pytest

import curate

FINGERPRINT = "44295a8a54d3799414699e9af48afd7e56cf17301ff68d9abac60fabab475102"
MEASURED = (
    "### Labels that a model doubts",
    "### Labels against their reports",
    "### Readers' review (simulated)",
    "### Models here and elsewhere",
    "### Who the model serves worse",
    "### Can a model tell which dataset an image is from?",
    "### Support devices",
)


@pytest.fixture
def ward(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1-measured"), tmp_path / "stored") / "ward"


def figures(card):
    """The table rows of what was measured with a model or by readers."""
    # Intervals of prevalence are counted afresh, and that release's were too narrow with few patients.
    lines = re.sub(
        r"(?<=\d%) \([\d.]+ to [\d.]+\)", "", card.replace("the six |", "the findings |")
    ).splitlines()
    first, last = lines.index("### Models here and elsewhere"), lines.index("## Validation")
    return {line for line in lines[first:last] if line.startswith("| ") and any(map(str.isdigit, line))}


@pytest.mark.parametrize("own_templates", [True, False])
def test_its_card_is_remade_with_all_of_its_evidence(ward, own_templates):
    released = (ward / "README.md").read_text("utf-8")
    if not own_templates:
        shutil.rmtree(ward / "templates")
    assert curate.card(ward)["missing"] == []
    card = (ward / "README.md").read_text("utf-8")
    assert [heading for heading in MEASURED if heading not in card] == []
    assert len(figures(released)) > 50
    assert figures(released) - figures(card) == set()


def test_it_rebuilds_to_its_fingerprint_with_its_evidence_still_current(ward):
    verdicts = curate.review_summary(ward)["verdicts"]
    assert (
        curate.build("mimic-cxr", source=ward.with_name("source.zip"), out=ward)["fingerprint"] == FINGERPRINT
    )
    assert curate.validate(ward)["fingerprint"] == FINGERPRINT
    assert curate.card(ward)["missing"] == []
    assert curate.review_summary(ward)["verdicts"] == verdicts > 100
