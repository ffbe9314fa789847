"""The audit and its card on findings that the vocabulary has never heard of."""

import numpy as np
import pandas as pd

import curate
from curate.stages.audit import doubts
from curate.vocabulary import paper_schema, schema_of
from tests.stages.audit.test_doubts import rank

RECIPE = """
format_version: 1
name: signs
table:
  file: labels.csv
  columns: {{image: image, patient: image, view: view, labels: labels}}
findings: {names}
"""


def test_of_200_findings_the_commonest_lead_and_one_line_covers_the_rare(cli, tmp_path):
    random, names = np.random.default_rng(0), [f"sign_{number}" for number in range(200)]
    labels = np.arange(240)[:, None] % np.array([*range(2, 24), *[100] * 178]) == 1
    table = pd.DataFrame({"image": [f"film{number}.png" for number in range(240)], "view": "PA"})
    table.assign(labels=["|".join(np.compress(row, names)) or names[0] for row in labels]).to_csv(
        tmp_path / "labels.csv"
    )
    scores = pd.DataFrame(0.4 * labels + 0.6 * random.random(labels.shape), table["image"], names)
    scores.to_csv(tmp_path / "scores.csv")
    (tmp_path / "signs.yaml").write_text(RECIPE.format(names=names))
    curate.build(tmp_path / "signs.yaml", source=tmp_path, labels_only=True, out=tmp_path / "out")

    printed = cli("audit", tmp_path / "out", "--predictions", tmp_path / "scores.csv").stdout

    card = (tmp_path / "out" / "README.md").read_text("utf-8")
    section = card.partition("### Labels that a model doubts")[2].partition("\n#")[0]
    for text in (printed, section):
        (line,) = (line for line in text.splitlines() if "Not audited" in line)
        assert "each needs 10 positives and negatives" in line and line.endswith("and 172 more.")
    shown, folded = section.split("<summary>7 more findings</summary>")
    assert (shown.count("| Sign "), folded.count("| Sign ")) == (15, 7)
    assert not [each.title for each in paper_schema().findings if each.title in section]


def test_the_probe_audits_one_finding_with_no_normal_class(tmp_path, built_phantom):
    source = built_phantom("chestxray14").parent / "raw" / "chestxray14"
    curate.build("chestxray14", source=source, out=tmp_path / "out", findings="cardiomegaly")

    findings = curate.audit(tmp_path / "out", model="pixels")["findings"]

    assert list(findings) == ["cardiomegaly"] and findings["cardiomegaly"]["auroc"] > 0.7


def test_a_huge_table_keeps_the_head_and_flags_of_each_queue_and_the_same_summary(monkeypatch):
    random, ids = np.random.default_rng(0), list(map(str, range(400)))
    rows = pd.DataFrame({"image_id": ids, "patient_id": ids, "split": "train"})
    targets = random.integers(0, 2, (400, 1)).astype(float)
    scores = 0.3 * targets + 0.7 * random.random((400, 1))
    whole, summary = rank(rows, schema_of(["sign"]), targets, scores)
    monkeypatch.setattr(doubts, "MOST_LABELS", 100)
    monkeypatch.setattr(doubts, "QUEUE_HEAD", 5)

    kept, same = rank(rows, schema_of(["sign"]), targets, scores)

    assert same == summary and 10 < len(kept) < len(whole)
    assert list(kept["image_id"]) == list(whole.query("flagged or rank <= 5")["image_id"])
