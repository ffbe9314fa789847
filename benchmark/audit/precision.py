"""Whether the audit finds real errors as well with its 8-bit network as with the same one in fp32.

    CURATE_SAMPLE_DATA=DIR python -m benchmark.audit.precision WORK_FOLDER

The films and the reference are those of `benchmark.audit.real_errors`.
"""

import shutil
import sys
from pathlib import Path

import pandas as pd

from benchmark.audit.real_errors import SEVEN, audited, build, describe
from benchmark.speed.harness import sample_data
from curate.api.auditing import DEFAULT_MODEL
from curate.measure.readings_file import read_readings
from curate.models.embeddings import Backbone, fill_cache
from curate.store import CuratedDataset

BACKBONES = {"8 bits": Backbone(DEFAULT_MODEL, int8=True), "fp32": Backbone(DEFAULT_MODEL, bf16=False)}


def main(work: Path) -> None:
    dataset = CuratedDataset(build(work, "pooled", ["nih-256", "nih-panel"]))
    readings = read_readings(sample_data() / "nih-panel/test_labels.csv", dataset).readings
    panel, figures = readings[readings["finding"].isin(SEVEN)], {}
    for precision, backbone in BACKBONES.items():
        # An audit uses the features that are cached, whatever their precision.
        for cached in dataset.layout.cache("embeddings").glob(f"{backbone.family}*"):
            shutil.rmtree(cached)
        fill_cache(dataset, dataset.rows()["image_id"], backbone)
        for title, other_studies in (("images alone", False), ("the default audit", True)):
            figures[title, precision] = describe(audited(dataset.folder, panel, other_studies=other_studies))
    print(pd.DataFrame(figures).T.sort_index().round(4).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
