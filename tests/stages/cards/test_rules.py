"""Each warning rule, on either side of its threshold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cards.rules import PAGE, declared_rules, with_current_rules
from curate.evidence.build import BuildSummary, Corrections
from curate.evidence.expert_labels import Agreement, ExpertLabelsSummary, Publication, Share
from curate.measure.agreement import wilson_interval
from curate.stages.cards.document import Card
from curate.stages.cards.profiles import reference_profiles
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset
from tests.paper import DISEASES, PAPER


class Scene:
    """The clinic's dataset, changed in memory."""

    def __init__(self, folder):
        self.dataset = CuratedDataset(folder)
        self.rows, self.left_out = self.dataset.rows(), []
        self.build, self.filed = self.dataset.evidence(BuildSummary), {}

    def set(self, which, most=None, **values):
        """Give values to the first `most` rows that a query selects."""
        index = self.rows.query(which).index[:most]
        assert most is None or len(index) == most
        for column, value in values.items():
            self.rows.loc[index, column] = value

    def leave_out(self, count, which="age > 0", **values):
        extra = self.rows.query(which).sample(count, replace=True, random_state=0)
        self.left_out.append(extra.assign(patient_id=[f"other{n}" for n in range(count)], **values))

    def refile(self, **fields):
        self.build = replace(self.build, summary=self.build.summary.model_copy(update=fields))

    def alerts(self):
        filed = {"build": self.build} | self.filed
        self.dataset.evidence = lambda kind: filed.get(kind.stage)
        sources = Sources(self.dataset)
        sources.rows, sources.ledger = self.rows, pd.concat([self.rows, *self.left_out], ignore_index=True)
        sources.ledger["detail"] = None
        return {alert.rule.name: alert.text for alert in Card(sources).alerts}


def keep_positives(split):
    def change(scene, kept):
        which = f"split == '{split}' and pneumothorax == 1"
        scene.set(which, len(scene.rows.query(which)) - kept, pneumothorax=0, no_finding=1)

    return change


def keep_test_rows(scene, kept):
    scene.rows = scene.rows.drop(scene.rows.query("split == 'test'").index[kept:])


def one_patient_with(scene, images):
    scene.set("age > 0", images, patient_id="regular")


def balance_out(which):
    return lambda scene, count: scene.set(which, count, status="balanced_out")


def balance_to(scene, after):
    counts = {"applied": True, "before": 2000, "target": 1000, "after": after}
    scene.refile(balance=scene.build.summary.balance.model_copy(update=counts))


def women(scene, count):
    scene.set("age > 0", sex="M")
    scene.set("age > 0", count, sex="F")


def young(scene, count):
    scene.set("age < 40", age=50, age_group="40-64")
    scene.set("age > 0", count, age=30, age_group="<40")


def older_by(scene, years):
    scene.rows["age"] += years


def uncertain(scene, count):
    scene.set("age > 0", pneumonia=0)
    scene.set("age > 0", 400, pneumonia=1)
    scene.set("pneumonia == 1", count, pneumonia=-1)


def unlabelled(scene, count):
    scene.set("age > 0", count, cardiomegaly=pd.NA)


def tie_pneumonia_to(column, high, low):
    """Two groups of 2,500, in which 100 and `cases` have pneumonia."""

    def change(scene, cases):
        scene.rows[column] = np.resize([high, low], len(scene.rows))
        scene.set("age > 0", pneumonia=0)
        scene.set(f"{column} == '{low}'", 100, pneumonia=1)
        scene.set(f"{column} == '{high}'", cases, pneumonia=1)

    return change


def pneumonia(scene, cases):
    scene.set("age > 0", pneumonia=0)
    scene.set("age > 0", cases, pneumonia=1)


def only_in_ap(scene, patients):
    pneumonia(scene, 100)
    scene.leave_out(patients, "pneumonia == 1", view="AP", status="other_view")


def as_part_of_chexpert(scene, share):
    scene.dataset.manifest = scene.dataset.manifest.model_copy(update={"name": "chexpert"})
    whole = reference_profiles(scene.dataset.settings, PAPER)["chexpert"].images
    scene.rows = scene.rows.sample(round(share * whole), replace=True, random_state=0, ignore_index=True)


def simulated(scene, count):
    scene.refile(corrections=Corrections(applied=5, simulated=count))


def failed(scene, count):
    checks = scene.build.summary.validation
    scene.refile(validation=[replace(check, passed=place >= count) for place, check in enumerate(checks)])


def maker_unknown(scene, count):
    scene.set("age > 0", count, manufacturer=None)


def leave_out(status):
    return lambda scene, count: scene.leave_out(count, status=status)


def sex_unknown(scene, count):
    scene.set("age > 0", count, sex=None)


def panel_confirms(scene, count):
    low, high = wilson_interval(count, 100)
    share = Share(count=count, total=100, value=count / 100, low=low, high=high)
    found = {"pneumothorax": Agreement(precision=share, sensitivity=share, specificity=share, kappa=0.5)}
    source = Publication(authors="A panel", title="Made up", url="")
    summary = ExpertLabelsSummary(
        source=source, views=("PA",), images=500, findings=found, no_finding_contradicted=share
    )
    scene.filed["expert_labels"] = replace(scene.build, summary=summary)


# By rule: a change, an amount that leaves the rule silent, one that raises it, and words of its warning.
CASES = {
    "empty-split": (keep_test_rows, 1, 0, "no test rows"),
    "few-test-positives": (keep_positives("test"), 30, 29, "29 patients with Pneumothorax"),
    "few-train-positives": (keep_positives("train"), 100, 99, "99 patients with Pneumothorax"),
    "few-validation-positives": (keep_positives("validation"), 10, 9, "9 patients with Pneumothorax"),
    "repeat-patients": (one_patient_with, 1660, 1675, "supply 40% of the images"),
    "balanced-test": (balance_out("split == 'test' and no_finding == 1"), 0, 1, "artificial prevalence"),
    "balance-missed": (balance_to, 1150, 1151, "aimed at 1,000 No Finding images and left 1,151"),
    "sex-skew": (women, 2001, 2000, "60.0% of the images are of male"),
    "thin-age-group": (young, 500, 495, "under 40 (9.9%)"),
    "demographics-unknown": (sex_unknown, 999, 1000, "no sex for 20%"),
    "attribute-unknown": (maker_unknown, 999, 1000, "no manufacturer for 20%"),
    "images-lost": (leave_out("image_missing"), 50, 51, "51 of the cohort's 5,051"),
    "narrow-cohort": (leave_out("no_target_finding"), 555, 556, "10% of the PA images"),
    "uncertain-labels": (uncertain, 99, 100, "Pneumonia (100 uncertain, 300 positive)"),
    "not-labelled": (unlabelled, 4999, 5000, "no labels for Cardiomegaly"),
    "labellers-differ": (tie_pneumonia_to("label_source", "ann", "bot"), 250, 300, "12.0% of the images"),
    "simulated-corrections": (simulated, 0, 1, "changed 1 of the labels"),
    "sample": (as_part_of_chexpert, 0.91, 0.89, "of the 18,560 images"),
    "unusual-prevalence": (pneumonia, 1020, 1100, "Pneumonia (22.0% here, 1.1% to 6.7% there)"),
    "unusual-ages": (older_by, 5, 20, "ages (mean 7"),
    "acquisition-shortcut": (tie_pneumonia_to("manufacturer", "A", "B"), 250, 300, "4.0% of those from B"),
    "demographic-shortcut": (tie_pneumonia_to("sex", "F", "M"), 250, 300, "12.0% of the images of female"),
    "view-filter-loses-cases": (only_in_ap, 100, 150, "Pneumonia (60%)"),
    "uneven-balancing": (
        balance_out("split == 'train' and no_finding == 1 and sex == 'F'"),
        *(100, 200, '0% in "Male"'),
    ),
    "experts-disagree": (panel_confirms, 73, 72, "72 of 100 Pneumothorax"),
    "validation-failed": (failed, 0, 2, "2 of "),
}


def test_an_even_dataset_raises_no_warning(shared_clinic):
    assert Scene(shared_clinic).alerts() == {}


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_is_raised_only_past_its_threshold(shared_clinic, rule):
    change, harmless, harmful, words = CASES[rule]
    before, after = Scene(shared_clinic), Scene(shared_clinic)
    change(before, harmless)
    change(after, harmful)
    assert rule not in before.alerts()
    assert words in after.alerts()[rule]


def test_a_sample_names_the_disease_that_it_overstates(shared_clinic):
    scene = Scene(shared_clinic)
    as_part_of_chexpert(scene, 0.1)
    assert scene.alerts()["sample"].endswith("not the corpus.")
    pneumonia(scene, 464)
    assert scene.alerts()["sample"].endswith("Pneumonia is on 25.0% here, 6.5% there.")


def test_many_images_of_few_patients_are_still_too_few(shared_clinic):
    scene = Scene(shared_clinic)
    scene.set("split == 'test' and pneumothorax == 1", patient_id="regular")
    assert "has 1 patient with Pneumothorax:" in scene.alerts()["few-test-positives"]


def test_a_gap_that_one_patient_makes_is_no_shortcut(shared_clinic):
    scene = Scene(shared_clinic)
    tie_pneumonia_to("manufacturer", "A", "B")(scene, 400)
    scene.set("manufacturer == 'A' and pneumonia == 1", 300, patient_id="regular")
    assert "acquisition-shortcut" not in scene.alerts()


def test_a_lateral_beside_a_kept_film_loses_no_patient(shared_clinic):
    scene = Scene(shared_clinic)
    scene.left_out += [scene.rows.assign(view="LATERAL", status="other_view")] * 2
    assert scene.alerts() == {}


def test_out_of_date_evidence_raises_no_warning(shared_clinic):
    scene = Scene(shared_clinic)
    failed(scene, 1)
    scene.build = replace(scene.build, out_of_date=True)
    assert scene.alerts() == {}


def test_the_most_severe_warning_comes_first(shared_clinic):
    scene = Scene(shared_clinic)
    women(scene, 1900)
    scene.leave_out(1000, status="no_target_finding", **dict.fromkeys(DISEASES, 0))
    keep_positives("test")(scene, 3)
    assert list(scene.alerts())[:2] == ["few-test-positives", "narrow-cohort"]
    assert "sex-skew" in list(scene.alerts())[2:]


def test_the_docs_list_every_rule():
    page = PAGE.read_text("utf-8")
    assert page == with_current_rules(page), "run `python -m cards.rules`"
    names = [rule.name for rule in declared_rules()]
    assert len(set(names)) == len(names)
    assert all(f"| `{name}` |" in page for name in names)
