"""`curate evaluate` on a labels-only dataset. The patients and the predictions are synthetic."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics as reference

import curate
from curate.cli.app import main
from curate.stages.cards.document import Card
from curate.stages.cards.sources import Sources
from curate.store import CuratedDataset
from tests.stages.evaluate.results import FINDINGS, overall


def card_of(tmp_path):
    return Card(Sources(CuratedDataset(tmp_path / "study")))


def expected_figures(truth, scores, threshold):
    """Those that are averaged over findings, and those that are not."""
    bins, called = np.searchsorted(np.linspace(0, 1, 11)[1:-1], scores), scores >= threshold
    averaged = {
        "auroc": reference.roc_auc_score(truth, scores),
        "auprc": reference.average_precision_score(truth, scores),
        "sensitivity": reference.recall_score(truth, called),
        "specificity": reference.recall_score(truth, called, pos_label=0),
        "f1": reference.f1_score(truth, called),
        "ber": 1 - reference.balanced_accuracy_score(truth, called),
        "ppv": reference.precision_score(truth, called),
        "npv": reference.precision_score(truth, called, pos_label=0),
        "brier": reference.brier_score_loss(truth, scores),
        "ece": (scores - truth).groupby(bins).sum().abs().sum() / len(truth),
        "prevalence": truth.mean(),
    }
    others = dict(
        zip(("tn", "fp", "fn", "tp"), reference.confusion_matrix(truth, called).ravel(), strict=True)
    )
    others["lr_positive"], others["lr_negative"] = reference.class_likelihood_ratios(truth, called)
    # As if there were as many negatives as make the prevalence 5%.
    weights = np.where(truth, 0.05 / truth.mean(), 0.95 / (1 - truth.mean()))
    for name, label in (("ppv_at_prevalence", 1), ("npv_at_prevalence", 0)):
        others[name] = reference.precision_score(truth, called, pos_label=label, sample_weight=weights)
    said, binomial = logit(scores.clip(1e-7, 1 - 1e-7)).to_numpy(), sm.families.Binomial()
    others["calibration_slope"] = sm.GLM(truth.to_numpy(), sm.add_constant(said), binomial).fit().params[1]
    others["calibration_intercept"] = (
        sm.GLM(truth.to_numpy(), np.ones(len(said)), binomial, offset=said).fit().params[0]
    )
    return averaged, others


def test_every_figure_of_every_subgroup_is_that_of_scikit_learn_or_statsmodels(study, evaluate, tmp_path):
    _, rows, scores = study
    scores = scores.assign(edema=scores["edema"].mask(scores.index % 9 == 0))
    evaluate({"mine": scores}, by="Site", prevalence=0.05)
    ages = {"<40": rows["age"] < 40, ">=65": rows["age"] >= 65}
    sexes = {sex: rows["sex"] == sex for sex in "FM"}
    subgroups = {"all": True, **ages, **sexes}
    subgroups |= {f"{sex} {age}": sexes[sex] & ages[age] for sex in sexes for age in ages}
    subgroups |= {f"site={site}": rows["site"] == site for site in ("East", "West", "Port")}
    expected = {}
    for finding in FINDINGS:
        validation, test = ((rows["split"] == s) & scores[finding].notna() for s in ("validation", "test"))
        precision, recall, cuts = reference.precision_recall_curve(
            rows[finding][validation], scores[finding][validation]
        )
        threshold = cuts[np.argmax((2 * precision * recall / (precision + recall + 1e-12))[:-1].round(9))]
        for subgroup, members in subgroups.items():
            figures, others = expected_figures(
                rows[finding][test & members], scores[finding][test & members], threshold
            )
            expected |= {(subgroup, finding, metric): value for metric, value in others.items()}
            for metric, value in figures.items():
                expected[subgroup, finding, metric] = value
                expected[subgroup, "macro", metric] = expected.get((subgroup, "macro", metric), 0) + value / 3
            if finding == "no_finding":
                expected[subgroup, finding, "underdiagnosis"] = 1 - figures["specificity"]
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert results.set_index(["subgroup", "finding", "metric"])["value"].to_dict() == pytest.approx(
        expected, abs=1e-6
    )
    assert set(results["model"]) == {"mine"}
    assert not ((results["low"] > results["value"]) | (results["value"] > results["high"])).any()


def test_a_gap_planted_in_a_joined_attribute_is_found_and_goes_on_the_card(study, evaluate, tmp_path):
    (warning,) = evaluate({"mine": study[2]}, by=["site"])["warnings"]
    assert warning["subgroup"] == "site=Port"
    card = card_of(tmp_path)
    (alert,) = (alert for alert in card.alerts if alert.rule.name == "user-model-gap")
    assert alert.text.startswith("The user's model mine does worse for patients with site Port")
    assert "### The user's model `mine`, on the test split" in card.markdown()
    filed = [path.read_bytes() for path in (tmp_path / "study" / "evidence").rglob("*.json")]
    assert not any(tmp_path.name.encode() in text for text in [*filed, card.markdown().encode()])

    assert evaluate({"mine": study[2]})["warnings"] == []
    assert "user-model-gap" not in [alert.rule.name for alert in card_of(tmp_path).alerts]


def test_two_models_are_compared_on_the_images_that_both_predicted(study, evaluate, tmp_path):
    _, rows, scores = study
    worse = scores.copy()
    worse[FINDINGS] = 0.7 * scores[FINDINGS] + 0.3 * np.random.default_rng(1).random((len(rows), 3))
    evaluate({"new/run": scores, "old/run": worse[100:]})
    found = pd.read_csv(tmp_path / "out" / "differences.csv").query("metric == 'auroc'").set_index("finding")
    both = (rows["split"] == "test") & (rows.index >= 100)
    first, second = (reference.roc_auc_score(rows["edema"][both], t["edema"][both]) for t in (scores, worse))
    assert found.loc["edema", ["model", "against", "n"]].tolist() == ["run-1", "run-2", both.sum()]
    assert found.loc["edema", "value"] == pytest.approx(first - second)
    assert 0 < found.loc["macro", "low"] < found.loc["macro", "high"] < 0.06
    assert "| run-1 minus run-2 |" in card_of(tmp_path).markdown()

    evaluate({"run-2": scores})
    assert not (tmp_path / "out" / "differences.csv").exists()
    assert "run-1 minus" not in card_of(tmp_path).markdown()


def test_what_is_missing_is_counted_and_no_threshold_is_fixed_without_validation(study, evaluate, tmp_path):
    _, rows, scores = study
    table = scores[rows["split"] == "test"].drop(columns="fracture")[3:].copy()
    table.iloc[0, -1] = "stranger"
    (model,) = evaluate({"mine": table})["models"]
    assert (model["missing_images"], model["unknown_images"], model["thresholds"]) == (4, 1, "none")
    assert set(model["macro"]) == {"auroc", "auprc", "ece", "brier", "prevalence"}
    card = card_of(tmp_path).markdown()
    for words in ("left out: 4 of the", "1 image ID.", "no threshold can be fixed", "of it: Fracture."):
        assert words in card


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table.assign(edema=table["edema"] * 8 - 4), {}, "row 2.*look like logits"),
        (lambda table: table.assign(edema=table["edema"] * 100), {}, "look like percentages"),
        (
            lambda table: pd.concat([table, table[:1].assign(edema=0.123)]),
            {},
            "'film0' has a second, different",
        ),
        (
            lambda table: table.assign(Edema=1 - table["edema"]),
            {},
            "different probabilities of edema under 'edema' and 'Edema'",
        ),
        (lambda table: table.assign(in_training=1), {}, "learnt from every image"),
        (lambda table: table.assign(in_training="maybe"), {}, "row 2: in_training is 'maybe'"),
        (lambda table: table, {"threshold": "sensitivity=90"}, "--threshold must be"),
        (lambda table: table, {"threshold": "f1", "split": "validation"}, "cannot be scored too"),
        (lambda table: table, {"prevalence": 5}, "--prevalence must lie between"),
        (lambda table: table, {"unit": "film"}, "--unit must be"),
        (lambda table: table[:1], {}, "no prediction for the test split.*only for train"),
        (lambda table: table, {"by": "ward"}, "'ward' is not a column.*site"),
        (lambda table: table, {"split": "val"}, "--split must be"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(study, evaluate, tmp_path, change, options, message):
    with pytest.raises(curate.CurateError, match=message):
        evaluate({"mine": change(study[2])}, **options)
    assert not (tmp_path / "out").exists()
    assert not (tmp_path / "study" / "evidence" / "evaluate").exists()


def test_a_file_of_the_users_is_not_replaced(study, evaluate, tmp_path):
    with pytest.raises(curate.UsageError, match=r"results\.csv was not written by `curate evaluate`"):
        evaluate({"out/results": study[2]})


def test_the_command_writes_plots_and_tables_in_which_a_name_stays_text(study, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("curate.api.evaluating.write_card", lambda dataset: None)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(study[0], "study")
    for name in ("_a|$b&", "other"):
        study[2][["image_id", "edema"]].to_csv(f"{name}.csv", index=False)
    with pytest.raises(SystemExit, match="0"):
        main(["evaluate", "study", "--predictions", "_a|$b&.csv", "--predictions", "other.csv"])
    out = tmp_path / "evaluation-results" / "study"
    auroc = json.loads((out / "evaluation.json").read_bytes())["models"][0]["macro"]["auroc"]["value"]
    assert f"{auroc:.2f} (" in capsys.readouterr().out
    for suffix, start in (("md", r"| Edema | \_a\|\$b\& |"), ("tex", r"Edema & \_a$|$\$b\& &")):
        lines = (out / f"table.{suffix}").read_text("utf-8").splitlines()
        assert f" {auroc:.3f} (" in next(line for line in lines if line.startswith(start))
    for name in ("roc", "precision_recall", "calibration", "decision"):
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("layout", ["by finding", "one column", "long"])
def test_a_models_own_threshold_is_used_and_every_table_says_so(study, evaluate, tmp_path, layout):
    _, rows, scores = study
    table = scores.assign(**{"threshold_edema" if layout == "by finding" else "threshold": 0.296})
    if layout == "long":
        table = table.melt(["image_id", "threshold"], var_name="finding", value_name="probability")
    evaluate({"mine": table, "other": table})
    test = rows["split"] == "test"
    sensitivity = reference.recall_score(rows["edema"][test], scores["edema"][test] >= 0.296)
    assert overall(tmp_path)["edema", "sensitivity"] == pytest.approx(sensitivity)
    assert (("fracture", "sensitivity") in overall(tmp_path)) == (layout != "by finding")
    for name in ("results", "gaps", "differences"):
        stated = pd.read_csv(tmp_path / "out" / f"{name}.csv").query("finding == 'edema' and metric == 'f1'")
        assert (
            set(stated["threshold"]) == {0.296}
            and stated["threshold_source"].str.contains("model's own").all()
        )
    parts = (tmp_path / "out" / "table.md").read_text("utf-8").split("\n\n")
    using = [
        caption + body
        for caption, body in zip(parts[::2], parts[1::2], strict=True)
        if "Sensitivity" in body or "PPV" in body
    ]
    assert len(using) == 4 and all("0.296" in each and "model's own" in each for each in using)
    assert "Edema 0.296" in card_of(tmp_path).markdown()


@pytest.mark.parametrize("rule", ["youden", "sensitivity=0.9", "specificity=95%", 0.4])
@pytest.mark.parametrize("split", ["test", "all"])
def test_a_rule_is_applied_to_validation_images_which_are_not_scored(study, evaluate, rule, split):
    _, rows, scores = study
    validation = rows["split"] == "validation"
    alarms, found, cuts = reference.roc_curve(
        rows["edema"][validation], scores["edema"][validation], drop_intermediate=False
    )
    expected = {
        "youden": cuts[np.argmax(found - alarms)],
        "sensitivity=0.9": cuts[found >= 0.9].max(),
        "specificity=95%": cuts[alarms <= 0.05].min(),
    }
    (model,) = evaluate(
        {"mine": scores[["image_id", "edema"]].assign(threshold=0.1)}, threshold=rule, split=split
    )["models"]
    assert model["threshold_values"] == {"edema": expected.get(rule, rule)}
    assert (
        model["images"]
        == ((rows["split"] == "test") if split == "test" else ~validation | (rule == 0.4)).sum()
    )


def test_no_threshold_is_fitted_to_images_that_are_scored(study, evaluate):
    (model,) = evaluate({"mine": study[2]}, split="all")["models"]
    assert (model["thresholds"], model["images"]) == ("none", len(study[1]))


def test_images_of_training_are_left_out_with_their_patients(study, evaluate, tmp_path):
    _, rows, scores = study
    marked = (rows["patient"] % 3 == 0) & ~rows["patient"].duplicated()
    (model,) = evaluate({"mine": scores.assign(in_training=marked)})["models"]
    test, seen = rows["split"] == "test", rows["patient"] % 3 == 0
    assert (model["in_training"], model["missing_images"]) == ((test & seen).sum(), 0)
    auroc = reference.roc_auc_score(rows["edema"][test & ~seen], scores["edema"][test & ~seen])
    assert overall(tmp_path)["edema", "auroc"] == pytest.approx(auroc)


@pytest.mark.parametrize(("unit", "keys"), [("patient", ["patient"]), ("study", ["patient", "study"])])
def test_a_study_or_patient_is_as_ill_as_its_worst_image(study, evaluate, tmp_path, unit, keys):
    _, rows, scores = study
    evaluate({"mine": scores}, unit=unit, threshold=0.5)
    test = rows[rows["split"] == "test"]
    for finding, worst in (("edema", "max"), ("no_finding", "min")):
        truth, said = (
            each[finding].groupby([test[key] for key in keys]).agg(worst) for each in (test, scores)
        )
        assert overall(tmp_path)[finding, "auroc"] == pytest.approx(reference.roc_auc_score(truth, said))
        assert overall(tmp_path)[finding, "tp"] == ((truth == 1) & (said >= 0.5)).sum()
    assert f"Unit: the {unit}." in (tmp_path / "out" / "table.md").read_text("utf-8")


def test_labels_and_untrained_outputs_in_the_file_are_left_out_and_named(study, evaluate):
    _, rows, scores = study
    table = scores.assign(
        no_finding=0.5, fracture=rows["fracture"], edema=rows["edema"], prob_Oedema=scores["edema"]
    )
    (model,) = evaluate({"mine": pd.concat([table, table[:3]])})["models"]
    assert model["findings"] == ["edema"] and model["macro"]["auroc"]["value"] < 0.95
    assert "untrained output: no_finding." in model["notes"][0] and "edema and fracture." in model["notes"][1]


def test_the_decision_curve_and_the_patients_needed_follow_their_definitions(study, evaluate, tmp_path):
    _, rows, scores = study
    evaluate({"mine": scores})
    truth, said = (each["edema"][rows["split"] == "test"] for each in (rows, scores))
    curve = pd.read_csv(tmp_path / "out" / "decision_curves.csv").query("finding == 'edema' and risk == 0.2")
    _, false_alarms, _, found = reference.confusion_matrix(truth, said >= 0.2).ravel()
    assert curve["net_benefit"].item() == pytest.approx((found - false_alarms / 4) / len(truth))
    assert curve["treat_all"].item() == pytest.approx(truth.mean() - (1 - truth.mean()) / 4)
    need = pd.read_csv(tmp_path / "out" / "sample_size.csv").query("finding == 'edema'").set_index("figure")
    fit = sm.Logit(truth.to_numpy(), sm.add_constant(logit(said.clip(1e-7, 1 - 1e-7)).to_numpy())).fit(disp=0)
    slope = need.loc["calibration_slope"]
    assert slope["patients_needed"] == np.ceil(len(truth) * (fit.bse[1] / 0.051) ** 2)
    have = rows["patient"][truth.index[truth == 1]].nunique()
    assert slope["more_positives"] == np.ceil(slope["patients_needed"] * truth.mean()) - have
