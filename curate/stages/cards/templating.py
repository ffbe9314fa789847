"""Jinja, set up so that whatever a template prints is escaped for Markdown."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from curate.errors import DataError
from curate.resources import resource_folder
from curate.stages.cards import markdown

SUFFIX = ".md.j2"
_CALLABLE = ("builtins", "jinja2", "markupsafe", "curate.schema", "curate.stages.cards")


class _Sandbox(ImmutableSandboxedEnvironment):
    """A curated folder, with its templates, can come from someone else."""

    def is_safe_callable(self, obj: object) -> bool:
        """Jinja allows any public method, and those of paths, tables and NumPy's numbers write files."""
        owner = type(obj.__self__) if hasattr(obj, "__self__") else obj
        return str(getattr(owner, "__module__", "")).startswith(_CALLABLE) and super().is_safe_callable(obj)


@cache
def _environment() -> _Sandbox:
    environment = _Sandbox(
        loader=FileSystemLoader(resource_folder("templates")),
        autoescape=True,
        finalize=markdown.escape,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(markdown.FILTERS)
    environment.globals.update(markdown.GLOBALS)
    return environment


def packaged_template(section: str) -> Path:
    return resource_folder("templates") / "card" / f"{section}{SUFFIX}"


def render(name: str, values: Mapping[str, object]) -> str:
    return _environment().get_template(f"{name}{SUFFIX}").render(values)


def render_own(path: Path, values: Mapping[str, object]) -> str:
    """Render a user's template, which can fail in any way that Python can."""
    try:
        return _environment().from_string(path.read_text("utf-8-sig")).render(values)
    except Exception as error:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise DataError(
            f"{path}{line} cannot be used: {str(error).rstrip('.')}. Correct it, or delete it to get "
            f"curate's own. Its values are {', '.join(values)}."
        ) from error
