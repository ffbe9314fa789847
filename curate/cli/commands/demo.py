"""`curate demo`."""

from pathlib import Path

from curate.cli.declaring import command
from curate.cli.options import option
from curate.cli.printing import Result, print_table, say, suggest


@command("demo", "--out ~/curate-demo")
def demo(
    result: Result, out: Path = option("DIR", "The folder for all that the demo makes.", "demo")
) -> None:
    """See every stage offline: real labels-only cards, and synthetic phantoms where pixels are needed."""
    kinds = {True: "synthetic phantoms", False: "real labels, no images"}
    rows = [
        [Path(made["dataset"]).name, kinds[made["synthetic"]], made["images"]] for made in result["datasets"]
    ]
    print_table(["Dataset", "Made from", "Rows"], rows, text_columns=2)
    say("The real labels come from the installed torchxrayvision package, under each corpus's own terms.")
    say(f"\nOpen in a browser:\n  {result['comparison']}: the real corpora side by side")
    say(f"  {result['datasets'][0]['card']}: a real card; each dataset's folder has one")
    say(f"  {Path(result['showcase'], 'card.html')}: every section filled, with simulated readers")
    say(f"  {result['merged']['card']}: two phantoms merged, less {result['merged']['pruned']} pruned rows")
    say(f"  {Path(result['evaluation'], 'report.html')}: a validation report on two models")
    say(f"\nAn export, as another lab would get it: {result['export']}\n")
    suggest("explore", result["showcase"])
    suggest("review serve", result["showcase"], "--reader", "me")
