"""The corpus's terms, and whom to cite."""

from curate.stages.cards.section import Section, Values
from curate.vocabulary import is_paper


class Licence(Section):
    def gather(self) -> Values:
        about = self.manifest.about
        credit = {"title": about.title, "homepage": about.homepage, "citation": about.citation}
        return credit | {"papers_findings": is_paper(self.schema)}
