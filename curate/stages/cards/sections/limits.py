"""What no measurement on the card can show."""

from curate.stages.cards.section import Section, Values
from curate.stages.cards.sources import Sources

INTENDED_USE = (
    "For training and evaluating models in research. It is not validated for diagnosis or patient care."
)
_DRAWN = "The images are drawings, so a model trained on them learns nothing about radiographs."


def limits_of(sources: Sources) -> list[str]:
    manifest = sources.dataset.manifest
    # A recipe's limits are those of the real corpus.
    limits = [INTENDED_USE, *([_DRAWN] if manifest.synthetic else manifest.about.limits)]
    if not manifest.settings.labels_only:
        limits.append(
            f"Images are stored at 8 bits with a shorter side of {sources.shorter_side}. Reducing a "
            "radiograph can hide a small or faint finding."
        )
    limits.append(
        "Bias is measured only for the attributes shown, and a warning's absence is no proof of fairness. "
        "A build with --join adds others."
    )
    return [*limits, *sources.omissions]


class Limits(Section):
    def gather(self) -> Values:
        return {"limits": limits_of(self.sources)}
