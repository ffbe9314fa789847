"""Turn raw chest X-ray corpora into validated Hugging Face datasets with measured cards.

The names in `__all__` are the public API. Everything else may change between releases.
"""

from importlib import import_module
from typing import Any

from curate.errors import CurateError, DataError, UsageError
from curate.version import __version__

# Imported on first use, because the libraries behind them take seconds to load.
_FUNCTIONS_BY_MODULE = {
    "building": ["build", "validate"],
    "corpora": ["recipes", "recipes_show", "recipes_new"],
    "merging": ["merge"],
    "pruning": ["prune"],
    "auditing": ["audit"],
    "overlapping": ["overlap"],
    "reviewing": ["review_serve", "review_export", "review_import", "review_summary", "review_apply"],
    "exploring": ["explore"],
    "benchmarking": ["benchmark"],
    "modelling": ["predict", "torch_dataset"],
    "evaluating": ["evaluate"],
    "reporting": ["reports_train", "reports_label", "reports_evaluate", "reports_check"],
    "cards": ["card", "compare"],
    "publishing": ["export", "push"],
    "demonstration": ["demo"],
}
_MODULE_OF = {name: module for module, names in _FUNCTIONS_BY_MODULE.items() for name in names}

__all__ = ["CurateError", "DataError", "UsageError", "__version__"]
__all__ += _MODULE_OF


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'curate' has no attribute {name!r}")
    return getattr(import_module(f"curate.api.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
