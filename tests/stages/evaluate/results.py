import pandas as pd

FINDINGS = ["no_finding", "edema", "fracture"]


def overall(tmp_path, model="mine", name="results"):
    """A model's figures on everyone, by finding and metric."""
    table = pd.read_csv(tmp_path / "out" / f"{name}.csv")
    table = table[(table["model"] == model) & (table["subgroup"] == "all")]
    return table.set_index(["finding", "metric"])["value"].to_dict()
