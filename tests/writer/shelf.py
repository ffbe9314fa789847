"""A source of numbered pictures that a test can add, remove and rename, with what was decided about them."""

import cv2
import numpy as np
import pandas as pd

import curate
from curate.images.normalise import pixel_hash
from curate.readings.opinions import review_of
from curate.store import CuratedDataset
from tests.stages.build.tiny import picture, png

RECIPE = """
name: shelf
table: {file: t.csv, columns: {image: file, labels: labels}}
default_view: PA
findings: {no_finding: normal, pneumonia: ill}
"""
NUMBER_OF = {pixel_hash(picture(number)): number for number in range(200)}


class Shelf:
    """Pictures with even numbers are labelled normal, and the others ill."""

    def __init__(self, root, name, numbers):
        self.source, self.folder = root / f"raw-{name}", root / name
        self.source.mkdir()
        (self.source / "shelf.yaml").write_text(RECIPE)
        self.files = {f"film{number}": number for number in numbers}

    def build(self, content=lambda number: png(picture(number)), **options):
        for old in self.source.glob("*.png"):
            old.unlink()
        for name, number in self.files.items():
            (self.source / f"{name}.png").write_bytes(content(number))
        rows = [[f"{name}.png", "ill" if number % 2 else "normal"] for name, number in self.files.items()]
        pd.DataFrame(rows, columns=["file", "labels"]).to_csv(self.source / "t.csv", index=False)
        recipe = self.source / "shelf.yaml"
        return curate.build(recipe, source=self.source, out=self.folder, balance="none", **options)


def numbers(folder):
    """Which picture each loaded image is, by its pixels."""
    return {
        image_id: NUMBER_OF[pixel_hash(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_GRAYSCALE))]
        for image_id, image in CuratedDataset(folder).images()
    }


def prune(folder, image_id):
    listed = folder.parent / "drop.csv"
    listed.write_text(f"image_id\n{image_id}\n")
    return curate.prune(folder, list=listed)


def correct(folder, image_id):
    """A reader rejects the image's label for pneumonia."""
    verdicts = folder.parent / "verdicts.csv"
    note = len(review_of(CuratedDataset(folder)).opinions)
    verdicts.write_text(f"image_id,reader,finding,verdict,note\n{image_id},A,pneumonia,disagree,{note}\n")
    curate.review_import(folder, verdicts)
    return curate.review_apply(folder)


def corrected(folder):
    return set(CuratedDataset(folder).rows().query("label_source == 'reviewed'")["image_id"])


def read(folder):
    return set(review_of(CuratedDataset(folder)).opinions["image_id"])
