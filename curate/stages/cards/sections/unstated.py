"""What the source does not say: whose the images are, and their view."""

from curate.stages.cards.rules import Said, Use, caution, serious
from curate.stages.cards.section import Section, Values
from curate.wording import counted


class Unstated(Section):
    def gather(self) -> Values | None:
        self.unidentified = self.sources.noticed("no_patient_ids")
        self.viewless = int(self.rows["view"].isna().sum())
        unstated: Values = {"unidentified": self.unidentified, "viewless": self.viewless}
        return unstated if any(unstated.values()) else None

    @serious(
        "Nothing in the source identifies the patient of some images.",
        "If you know the patients, name them under `table.columns.patient` or `table.from_path` in a recipe, "
        "or add the file that `curate recipes show RECIPE` names.",
        rules_out=(Use.TESTING,),
    )
    def no_patient_ids(self) -> Said:
        if images := self.unidentified:
            who = "patients" if images >= len(self.rows) else f"the patient of {counted(images, 'image')}"
            yield f"Nothing identifies {who}, so one patient may be in several splits. That inflates scores."

    @caution(
        "The view of some images is unknown.",
        "If you know the views, set `default_view` in the recipe or add them with `--join`.",
    )
    def not_pa_only(self) -> Said:
        if self.viewless:
            which = "any image" if self.viewless == len(self.rows) else counted(self.viewless, "image")
            yield (
                f"The source does not give the view of {which}, so the dataset is not PA only. AP films are "
                "taken of sicker patients, which a model can use as a shortcut."
            )
