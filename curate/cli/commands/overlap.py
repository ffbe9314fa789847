"""`curate overlap`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import JOBS, argument, option
from curate.cli.printing import Result, say, warn
from curate.wording import counted


@command("overlap", "curated/chestxray14 downloads/covid --out shared.csv")
def overlap(
    result: Result,
    sources: list[Path] = argument("DATASET|FOLDER...", "Curated datasets, or folders of images."),
    out: Path | None = option(
        "FILE.csv", "List the pairs in this file, and draw them in a picture beside it."
    ),
    jobs: int | None = JOBS,
) -> None:
    """Find the films that datasets or folders share, even cropped, mirrored or marked."""
    sizes = {each["source"]: counted(each["images"], "image") for each in result["sources"]}
    for each in result["sources"]:
        if faults := each["unreadable"]:
            warn(f"{counted(len(faults), 'file')} of {each['source']} could not be read, such as {faults[0]}")
    for each in result["shared"]:
        one, other = each["source"], each["other_source"]
        if each["images"]:
            say(
                f"{one} and {other} share films: {each['images']:,} of the first's {sizes[one]}, and "
                f"{each['other_images']:,} of the second's {sizes[other]}."
            )
        else:
            say(f"No film was found in both {one} ({sizes[one]}) and {other} ({sizes[other]}).")
    if result["out"]:
        say(f"Wrote {counted(len(result['pairs']), 'pair')} to {result['out']}.")
    elif result["pairs"]:
        say("Add --out FILE.csv to list the pairs and draw them.")
    if result["sheet"]:
        say(f"{result['sheet']} shows the pairs, least certain first. Keep it as private as the images.")
