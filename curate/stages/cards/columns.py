"""What each column means, for the card and for Croissant."""

from curate.stages.cards.sources import Sources
from curate.vocabulary import describe, vocabulary

_VALUES = "1 present, 0 absent, -1 uncertain, null not labelled."
_MEANINGS = {
    "image_id": "The image's name in the corpus.",
    "patient_id": "The patient.",
    "study_id": "The examination.",
    "view": "The projection, such as PA or AP.",
    "age": "Age in years, or null.",
    "age_group": "Under 40, 40 to 64, or 65 and over (<40, 40-64, >=65), or null.",
    "sex": "F, M or null.",
    "label_source": "Who or what labelled the row.",
    "report": "The radiology report, as the corpus gives it.",
    "manufacturer": "The maker of the X-ray machine.",
    "original_width": "The width in pixels that the corpus's table gives.",
    "original_height": "The height in pixels that the corpus's table gives.",
}
_PSEUDONYMS = {
    "image_id": "The image's pseudonym.",
    "patient_id": "The patient's pseudonym.",
    "study_id": "The examination's pseudonym.",
    "age": "Age in years, or null. 90 stands for 90 and over.",
}


def describe_columns(sources: Sources) -> dict[str, str]:
    """The columns of the shards, in order."""
    image = f"A greyscale 8-bit PNG whose shorter side is {sources.shorter_side}."
    stored = [name for name in sources.rows if name not in ("split", "status")]
    schema, devices = sources.dataset.schema, describe(vocabulary().roles.devices)
    meanings = {
        **{
            each.name: "An attribute, from the user's recipe or a joined table." for each in schema.attributes
        },
        **_MEANINGS,
        **(_PSEUDONYMS if sources.is_own_export else {}),
        devices.name: f"{devices.meaning.capitalize()}: {_VALUES}",
        **{each.name: f"{each.title}: {_VALUES}" for each in schema.findings},
        "labels": "The positive findings, as positions in the order of their columns.",
    }
    described = {name: meanings.get(name, "As the corpus gives it.") for name in stored}
    return described if sources.dataset.settings.labels_only else {"image": image} | described
