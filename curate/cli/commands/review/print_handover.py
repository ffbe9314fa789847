"""What the terminal says as cases go out to readers and verdicts come back."""

from curate.cli.printing import Result, print_table, say, suggest, warn


def _describe_sample(result: Result) -> None:
    for warning in result["warnings"]:
        warn(warning)
    if result["simulated"]:
        say("SIMULATED: these verdicts will be marked as made up.", "yellow")
    sample = result["sample"]
    say(f"{sample['images']:,} images: {sample['random']:,} at random and {sample['queued']:,} from queues.")


def describe_server(result: Result) -> None:
    _describe_sample(result)
    say(f"The page for {result['reader']}:\n\n  {result['url']}\n", "bold")
    say("Each verdict is saved as it is given. Stop with Ctrl-C.")


def describe_pack(result: Result) -> None:
    _describe_sample(result)
    say(f"Wrote {result['pack']}: {result['originals']:,} originals and {result['reports']:,} reports.")
    if result["painted"]:
        say(f"Text was painted out of {result['painted']:,} of its films. No tool can certify anonymity.")
    say("The reader opens index.html in it, and sends back the file that Save verdicts gives them.")
    suggest("curate", "review", "import", result["dataset"], "FILE")


def describe_import(result: Result) -> None:
    print_table(
        ["File", "Readers", "Added", "Already here", "Undone", "Blank rows"],
        (
            [
                file["file"],
                ", ".join(file["readers"]) + (" (simulated)" if file["simulated"] else ""),
                *(file[count] for count in ("added", "already_present", "undone", "blank")),
            ]
            for file in result["files"]
        ),
        text_columns=2,
    )
    for warning in result["warnings"]:
        warn(warning)
    suggest("curate", "review", "summary", result["dataset"])
