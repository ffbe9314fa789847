"""A validation study of the user's own predictions: its figures, where the model fails, and its report."""

from curate.stages.evaluate.options import Options
from curate.stages.evaluate.pipeline import run_evaluation

__all__ = ["Options", "run_evaluation"]
