"""The test, at every build with images, of whether a finding can be told without the chest."""

from curate.stages.shortcuts.pipeline import measure_shortcuts

__all__ = ["measure_shortcuts"]
