"""Which of a build's notices keep their words on the card of the user's own data."""

from dataclasses import replace

from curate.schema import Notice

# Their messages are curate's words alone. Others quote a file's name, a column's or a condition.
_LISTED = (  # noqa: SIM905
    "no_patient_ids similar_patient_ids patients_across_sources repeated_row unknown_age impossible_age "
    "impossible_age_tag unknown_view unknown_sex unknown_label no_labels placeholder_label finding_lost "
    "finding_not_labelled finding_misspelt no_finding_overridden folder_missing image_missing "
    "image_unreadable image_unlisted image_ambiguous image_flat polarity_in_doubt duplicate "
    "duplicate_other_patient duplicate_other_labels archive_unopened"
).split()


def without_values(notice: Notice) -> Notice:
    if notice.code in _LISTED:
        return replace(notice, examples=())
    message = f"case[|s] of `{notice.code}`, in words that the build printed and this card leaves out."
    return Notice(notice.code, notice.count, message)
