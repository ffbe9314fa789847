"""Listing a tree of small synthetic DICOM files from their headers, at two sizes.

`python -m benchmark.speed.dicom_listing 500` measures 500 files against 5,000.
"""

import sys
import time
from pathlib import Path

import numpy as np

from benchmark.speed.harness import Measurement, scratch_folder
from curate.corpora.drafting import Joins, guess_source
from curate.images.source import Source
from tests.images.dicom_files import dicom

_PLACEHOLDER = "P" * 8


def write_tree(folder: Path, count: int) -> None:
    """Two files for each patient, in a folder of their own."""
    template = dicom(np.zeros((32, 32), np.uint16), PatientID=_PLACEHOLDER, ViewPosition="PA")
    for number in range(count):
        patient = f"{number // 2:08d}"
        (folder / patient).mkdir(parents=True, exist_ok=True)
        content = template.replace(_PLACEHOLDER.encode(), patient.encode())
        (folder / patient / f"IM{number % 2}").write_bytes(content)


def processor_seconds(count: int) -> float:
    """To walk the tree, read every header and draft the recipe."""
    with scratch_folder() as scratch:
        write_tree(scratch, count)
        start = time.process_time()
        if guess_source(Source(scratch), Joins()).rows != count:
            raise RuntimeError("Some files were not listed.")
        return time.process_time() - start


def measure(fewer: int = 5_000) -> list[Measurement]:
    processor_seconds(10)  # Leaves imports out of the first figure.
    small, large = processor_seconds(fewer), processor_seconds(10 * fewer)
    return [
        Measurement(f"{fewer:,} files, processor time", small, "s"),
        Measurement(f"{10 * fewer:,} files, processor time", large, "s"),
        Measurement(f"{10 * fewer:,} files, times as long", large / small, "x", at_most=12),
    ]


if __name__ == "__main__":
    from benchmark.speed.__main__ import describe

    print(*map(describe, measure(*map(int, sys.argv[1:]))), sep="\n")
