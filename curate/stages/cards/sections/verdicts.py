"""A model that does no better than chance. The verdicts, which need every warning, are added by `Card`."""

from curate.stages.cards.markdown import listed
from curate.stages.cards.model_scores import ModelScore, model_scores
from curate.stages.cards.section import Section, serious

AT_CHANCE = serious(
    "model-at-chance",
    "A model's AUROC for a disease is under 0.6, and its 95% interval reaches 0.5 or lies below.",
    "Read a sample of the labels with `curate review serve`, and offer no score on them as a result.",
    casts_doubt=True,
)


def gather(section: Section) -> dict[str, object]:
    diseases = section.census.diseases or section.census.findings
    poor = [each for each in model_scores(section.sources) if each.at_chance and each.finding in diseases]
    poor.sort(key=lambda each: (bool(each.elsewhere), each.finding not in section.leading, each.value))
    if poor:
        others = dict.fromkeys(
            section.title(each.finding) for each in poor if each.finding != poor[0].finding
        )
        also = f" A model is at chance on {listed(others, 4)} too." if others else ""
        # A weak or borrowed model's failure says nothing of the dataset.
        against = {
            each.finding: _in_words(section, each) for each in poor if each.is_evidence and each.pretrained
        }
        section.warn(AT_CHANCE, _in_words(section, poor[0]) + also, against)
    return {}


def _in_words(section: Section, score: ModelScore) -> str:
    where = f" of {score.elsewhere}" if score.elsewhere else ""
    how = "worse than" if score.high < 0.5 else "no better than"
    return f"On {section.title(score.finding)}{where}, {score.model} is {how} chance, with {score}."
