"""Where an export painted text out. A box that comes with a finding is a shortcut to it."""

from curate.stages.cards.contrasts import FOLD, SURELY, widest_contrast
from curate.stages.cards.markdown import out_of, percent
from curate.stages.cards.rules import Said, caution
from curate.stages.cards.section import Section, Values


class Painted(Section):
    def gather(self) -> Values | None:
        if not (searches := self.dataset.searches):
            return None
        census = self.census
        painted = census.rows["image_id"].map(lambda image_id: bool(searches[image_id].boxes)).to_numpy(bool)
        self.shares = {
            name: {
                "with": census.share(painted, census.positive[name]),
                "without": census.share(painted, census.known[name] & ~census.positive[name]),
            }
            for name in census.findings
        }
        rows = [
            [self.title(name), *(out_of(share.hits, share.total) for share in sides.values())]
            for name, sides in self.shares.items()
        ]
        return {"painted": int(painted.sum()), "images": len(painted), "rows": rows}

    @caution(
        f"In an export, painted boxes are {FOLD} times as common on a finding's images as on the rest, or "
        f"the reverse, {SURELY}.",
        "Train on a crop without the boxes, and check the model on another dataset with `curate evaluate`.",
        casts_doubt=True,
    )
    def painted_with_finding(self) -> Said:
        if gap := widest_contrast(self.shares, self.leading):
            yield (
                f"Text was painted out of {percent(gap.high.value, 0)} of the images {gap.high_group} "
                f"{self.title(gap.finding)} and {percent(gap.low.value, 0)} of those {gap.low_group}. A "
                "model can score by finding the box.",
                [name for name, sides in self.shares.items() if widest_contrast({name: sides}, ())],
            )
