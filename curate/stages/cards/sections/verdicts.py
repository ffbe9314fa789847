"""A model that does no better than chance. The verdicts, which need every warning, are added by `Card`."""

from curate.stages.cards.model_scores import ModelScore, model_scores
from curate.stages.cards.rules import Said, serious
from curate.stages.cards.section import Section, Values


class Verdicts(Section):
    def gather(self) -> Values:
        return {}

    @serious(
        "A model's AUROC for a disease is under 0.6, and its 95% interval reaches 0.5 or lies below.",
        "Check a sample of the labels with `curate review serve` before you report any score on them.",
        casts_doubt=True,
    )
    def model_at_chance(self) -> Said:
        diseases = self.census.diseases or self.census.findings
        if poor := [
            each for each in model_scores(self.sources) if each.at_chance and each.finding in diseases
        ]:
            poor.sort(key=lambda each: (bool(each.elsewhere), each.finding not in self.leading, each.value))
            others = dict.fromkeys(each.finding for each in poor if each.finding != poor[0].finding)
            also = f" A model is at chance on {self.titles(others, 4)} too." if others else ""
            # A weak or borrowed model's failure says nothing of the dataset.
            telling = [each for each in poor if each.is_evidence and each.pretrained]
            yield self._in_words(poor[0]) + also, {each.finding: self._in_words(each) for each in telling}

    def _in_words(self, score: ModelScore) -> str:
        where = f" of {score.elsewhere}" if score.elsewhere else ""
        how = "worse than" if score.high < 0.5 else "no better than"
        return f"On {self.title(score.finding)}{where}, {score.model} is {how} chance, with {score}."
