"""What the source does not say: whose the images are, and their view."""

from curate.evidence.build import BuildSummary
from curate.stages.cards.section import Section, Use, caution, serious
from curate.store import CuratedDataset
from curate.wording import counted

NO_PATIENTS = serious(
    "no-patient-ids",
    "Nothing in the source identifies the patient of some images.",
    "If you know the patients, name them under `table.columns.patient` or `table.from_path` in a recipe, or "
    "add the file that `curate recipes show RECIPE` names.",
    rules_out=(Use.TESTING,),
)
NO_VIEWS = caution(
    "not-pa-only",
    "The view of some images is unknown.",
    "If you know the views, set `default_view` in the recipe or add them with `--join`.",
)


def gather(section: Section) -> dict[str, object] | None:
    images, viewless = len(section.rows), int(section.rows["view"].isna().sum())
    if unidentified := images_without_patient(section.dataset):
        whose = "patients" if unidentified >= images else f"the patient of {counted(unidentified, 'image')}"
        section.warn(
            NO_PATIENTS,
            f"Nothing identifies {whose}, so one patient may lie in several splits. That flatters scores.",
        )
    if viewless:
        which = "any image" if viewless == images else counted(viewless, "image")
        section.warn(
            NO_VIEWS,
            f"The source does not give the view of {which}, so the dataset is not PA only. AP films are "
            "taken of sicker patients, which a model can use as a shortcut.",
        )
    return {"unidentified": unidentified, "viewless": viewless} if unidentified or viewless else None


def images_without_patient(dataset: CuratedDataset) -> int:
    """Among all of the source's."""
    build = dataset.evidence(BuildSummary)
    return sum(each.count for each in build.summary.notices if each.code == "no_patient_ids") if build else 0
