"""`curate demo`."""

from pathlib import Path
from typing import Annotated

import typer

import curate
from curate.cli.printing import AsJson, Result, print_table, say, show, suggest


def register(app: typer.Typer) -> None:
    app.command(epilog="Example: curate demo --out ~/curate-demo")(demo)


def demo(
    out: Annotated[Path, typer.Option(help="The folder for everything that the demo makes.")] = Path("demo"),
    as_json: AsJson = False,
) -> None:
    """See every stage offline: real labels-only cards, and synthetic phantoms where pixels are needed."""
    show(curate.demo(out=out), as_json, _describe)


def _describe(result: Result) -> None:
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
    suggest("curate", "explore", result["showcase"])
    suggest("curate", "review", "serve", result["showcase"], "--reader", "me")
