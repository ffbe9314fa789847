"""`curate evaluate` on 100,000 synthetic images, with 14 findings, two models and the slices."""

import numpy as np
import pandas as pd
import yaml
from scipy.special import expit

from benchmark.speed.harness import CURATE, Measurement, run, scratch_folder

IMAGES, PATIENTS = 100_000, 40_000
PREVALENCES = {f"sign_{number}": share for number, share in enumerate(np.geomspace(0.3, 0.005, 14))}
FACTS = {
    "sex": ["F", "M"],
    "age": range(18, 90),
    "view": ["PA", "AP"],
    "site": [*"ABCD"],
    "scanner": [*"UVWXYZ"],
}


def measure() -> list[Measurement]:
    generator = np.random.default_rng(34)
    patient = generator.integers(PATIENTS, size=IMAGES)
    rows = pd.DataFrame({"image": [f"film{number}" for number in range(IMAGES)], "patient": patient})
    rows = rows.assign(
        **{name: generator.choice(values, PATIENTS)[patient] for name, values in FACTS.items()}
    )
    labels = pd.DataFrame({name: generator.random(IMAGES) < share for name, share in PREVALENCES.items()}) * 1
    columns = {name: name for name in rows.columns[:5]} | {
        "attributes": {"site": "site", "scanner": "scanner"}
    }
    recipe = {"table": {"file": "table.csv", "columns": columns}, "findings": {name: name for name in labels}}
    with scratch_folder() as folder:
        rows.join(labels).to_csv(folder / "table.csv", index=False)
        (folder / "ward.yaml").write_text(yaml.safe_dump(recipe))
        everything = (
            "--labels-only",
            "--cohort",
            "all",
            "--views",
            "PA,AP",
            "--findings",
            "all",
            "--balance",
            "none",
        )
        run(CURATE, "build", folder / "ward.yaml", "--source", folder, "--out", folder / "ward", *everything)
        files = []
        for name, strength in (("new", 1.6), ("old", 1.4)):
            scores = expit(strength * labels + generator.normal(size=labels.shape) - 2)
            scores.assign(image_id=rows["image"], threshold=0.25).to_csv(folder / f"{name}.csv", index=False)
            files += ["--predictions", folder / f"{name}.csv"]
        cost = run(CURATE, "evaluate", folder / "ward", *files, "--split", "all", "--out", folder / "out")
    return [
        Measurement(
            "curate evaluate: 100,000 images, 14 findings, two models", cost.seconds, "s", at_most=120
        ),
        Measurement("Its peak memory", cost.peak_gb, "GB", at_most=2),
    ]
