"""Remake the cards in this folder: `make cards`, with CURATE_SAMPLE_DATA set to the sample's folder.

Without the sample, its cards and the comparison are left as they are. The datasets are built
under curated/cards, where a second run finds the embeddings of the first.
"""

import argparse
import os
import shutil
from pathlib import Path

import curate
from curate.files import write_atomically
from curate.stages.cards import render_card
from curate.store import CuratedDataset

CARDS = Path(__file__).parent
COMPLETE_TABLES = ("chestxray14", "padchest", "chexpert")
OTHER_TABLES = ("rsna", "siim")
SAMPLE = "chestxray14-sample"
FOURTEEN = "chestxray14-sample-nih14"
KERMANY, POOLED = "kermany", "sample-and-kermany"
PROTOCOL = CARDS / "probe.yaml"


def build_tables(work: Path) -> list[Path]:
    folders = [work / recipe for recipe in (*COMPLETE_TABLES, *OTHER_TABLES)]
    for folder in folders:
        curate.build(folder.name, out=folder)
    for recipe in COMPLETE_TABLES:
        curate.audit(work / recipe)
    curate.reports_check(work / "padchest")
    return folders


def build_transfer(work: Path, data: Path) -> list[Path]:
    """The sample and a second hospital, each trained on and tested on both, and then the two merged."""
    sample, kermany, pooled = work / SAMPLE, work / KERMANY, work / POOLED
    curate.build("chestxray14", source=data / "nih-256", out=sample)
    curate.build("kermany", source=data / "kermany" / "chest_xray.zip", out=kermany)
    curate.audit(sample)
    curate.benchmark(sample, protocol=PROTOCOL, out=work / "benchmark")
    curate.benchmark(sample, kermany, protocol=PROTOCOL, out=work / "benchmark-transfer")
    curate.merge(sample, kermany, out=pooled)
    curate.benchmark(pooled, protocol=PROTOCOL, by="source", out=work / "benchmark-pooled")
    return [sample, kermany, pooled]


def build_fourteen(work: Path, data: Path) -> Path:
    """The sample as published studies take the corpus: fourteen findings, both views, the official split."""
    source, dataset = work / "nih-with-lists", work / FOURTEEN
    for folder in ("nih-256", "nih-splits"):
        shutil.copytree(data / folder, source, dirs_exist_ok=True)
    curate.build("chestxray14", source=source, out=dataset, findings="nih14", split="official", views="PA,AP")
    curate.audit(dataset)
    return dataset


def publish(dataset: Path, destination: Path) -> None:
    files = render_card(CuratedDataset(dataset), with_data=False, with_reports=False)
    # GitHub would show the Hub's YAML header as a table, and the comments around the text are for its folder.
    text = files["README.md"].split(b"-->\n", 1)[1].rsplit(b"\n<!--", 1)[0]
    files["README.md"] = b"<!-- Written by `make cards`. -->\n" + text
    shutil.rmtree(destination / "figures", ignore_errors=True)
    for path, content in files.items():
        write_atomically(destination / path, content)
    print(f"Wrote {destination}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=CARDS.parent / "curated" / "cards", help="for the datasets"
    )
    parser.add_argument("--out", type=Path, default=CARDS, help="for the cards")
    options = parser.parse_args()
    data = os.environ.get("CURATE_SAMPLE_DATA")

    folders = build_tables(options.work)
    if data:
        folders += [*build_transfer(options.work, Path(data)), build_fourteen(options.work, Path(data))]
    for folder in folders:
        publish(folder, options.out / folder.name)
    if not data:
        print("CURATE_SAMPLE_DATA is not set, so the cards that need the sample were left as they are.")
        return
    compared = [options.work / name for name in (*COMPLETE_TABLES, SAMPLE, KERMANY)]
    for name in ("README.md", "comparison.html"):
        print(f"Wrote {curate.compare(*compared, out=options.out / 'comparison' / name)['out']}")


if __name__ == "__main__":
    main()
