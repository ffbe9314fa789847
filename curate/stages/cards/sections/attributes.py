"""How the images divide by each attribute. Values that could identify someone never reach the card."""

from curate.groups import FEWEST_PATIENTS, MOST_GROUPS, OTHER
from curate.stages.cards.markdown import listed, percent
from curate.stages.cards.rules import Said, note
from curate.stages.cards.section import Section, Values

OFTEN_UNKNOWN = 0.2


class Attributes(Section):
    def gather(self) -> Values | None:
        if not (attributes := self.schema.attributes):
            return None
        census = self.census
        groups = {each.title: census.groups(each) for each in attributes if each.kind != "text"}
        self.unknown = {title: ~census.any_of(masks.values()) for title, masks in groups.items()}
        return {
            "tables": [
                {
                    "title": title.capitalize(),
                    "rows": census.sizes(masks | {"(unknown)": self.unknown[title]}),
                }
                for title, masks in groups.items()
            ],
            "pooled": any(OTHER in masks for masks in groups.values()),
            "numbered": [name.replace("_", " ") for name in self.dataset.numbered],
            "fewest_patients": FEWEST_PATIENTS,
            "most_groups": MOST_GROUPS,
            "withheld": sum(each.kind == "text" for each in attributes),
        }

    @note(
        f"An attribute is missing for {OFTEN_UNKNOWN:.0%} of the images or more.",
        "Supply the values with `--join`, or leave those rows out with `--where`.",
    )
    def attribute_unknown(self) -> Said:
        shares = {title: mask[self.census.kept].mean() for title, mask in self.unknown.items()}
        if often := [f"{title} for {percent(s, 0)}" for title, s in shares.items() if s >= OFTEN_UNKNOWN]:
            yield f"There is no {listed(often, 4)} of the images, which hides bias among them."
