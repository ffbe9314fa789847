"""Where an export painted text out. A box that comes with a finding is a shortcut to it."""

from curate.stages.cards.contrasts import FOLD, widest_contrast
from curate.stages.cards.markdown import count, percent
from curate.stages.cards.section import Section, caution

PAINTED_SHORTCUT = caution(
    "painted-with-finding",
    f"In an export, painted boxes are {FOLD} times as common on a finding's images as on the rest, or the "
    "reverse, even between the nearer ends of their 95% intervals.",
    "Train on a crop that lacks the boxes, and check the model on another dataset with `curate evaluate`.",
    casts_doubt=True,
)


def gather(section: Section) -> dict[str, object] | None:
    if not (searches := section.dataset.searches):
        return None
    census = section.census
    painted = census.rows["image_id"].map(lambda image_id: bool(searches[image_id].boxes)).to_numpy(bool)
    shares = {
        name: {
            "with": census.share(painted, census.positive[name]),
            "without": census.share(painted, census.known[name] & ~census.positive[name]),
        }
        for name in census.findings
    }
    if contrast := widest_contrast(shares, section.leading):
        section.warn(
            PAINTED_SHORTCUT,
            f"Text was painted out of {percent(contrast.high.value, 0)} of the images {contrast.high_group} "
            f"{section.title(contrast.finding)} and {percent(contrast.low.value, 0)} of those "
            f"{contrast.low_group}. A model can score by finding the box.",
            [name for name in shares if widest_contrast({name: shares[name]}, ())],
        )
    return {
        "painted": int(painted.sum()),
        "images": len(painted),
        "rows": [
            [
                section.title(name),
                *(f"{count(x.hits)} of {count(x.total)} ({percent(x.value)})" for x in shares[name].values()),
            ]
            for name in shares
        ],
    }
