"""The test, at every build with images, of whether a finding can be told without the chest."""

from curate.stages.shortcuts.pipeline import ensure_shortcuts, measure_shortcuts

__all__ = ["ensure_shortcuts", "measure_shortcuts"]
