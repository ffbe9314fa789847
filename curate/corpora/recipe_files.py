"""Loading a recipe from its YAML file."""

import re
import unicodedata
from collections.abc import Hashable
from difflib import get_close_matches
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from curate.corpora.recipe import RECIPE_FORMAT, Columns, Defaults, FindingTerms, Licence, Recipe, TableLayout
from curate.errors import DataError, UsageError

LARGEST_RECIPE_BYTES = 256 * 1024
DEEPEST_NESTING = 10
_SHIPPED = "curate.resources.recipes"
_KEYS = [
    key
    for model in (Recipe, Licence, FindingTerms, TableLayout, Columns, Defaults)
    for key in model.model_fields
]


def recipe_names() -> list[str]:
    files = (file.name for file in resources.files(_SHIPPED).iterdir())
    return sorted(name.removesuffix(".yaml") for name in files if name.endswith(".yaml"))


def shipped_file(name: str) -> Traversable:
    return resources.files(_SHIPPED) / f"{name}.yaml"


def load_recipe(name_or_path: str | Path) -> Recipe:
    """Load a recipe that ships with curate, by its name, or a user's own, by the path of its YAML file."""
    if str(name_or_path) in recipe_names():
        file = shipped_file(str(name_or_path))
        return parse_recipe(file.read_bytes(), Path(file.name))
    path = Path(name_or_path).expanduser()
    if not path.is_file():
        close = get_close_matches(str(name_or_path).lower(), recipe_names(), n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        if re.fullmatch(r"\w[\w.-]*/\w[\w-]*", str(name_or_path)):
            hint = f" For a dataset on the Hub, write hf://datasets/{name_or_path}."
        raise UsageError(
            f"{str(name_or_path)!r} is neither a recipe's name nor a file.{hint} The recipes are "
            f"{', '.join(recipe_names())}; `curate recipes new TABLE` drafts one for your own data."
        )
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(
            f"{path} is not a recipe, which is a .yaml file. If it is your label table, draft a recipe "
            f"from it: curate recipes new {path}"
        )
    with path.open("rb") as opened:
        recipe = parse_recipe(opened.read(LARGEST_RECIPE_BYTES + 1), path)
    recipe._folder = path.resolve().parent
    return recipe


def parse_recipe(content: bytes, path: Path) -> Recipe:
    if len(content) > LARGEST_RECIPE_BYTES:
        raise DataError(
            f"{path} is over the limit of {LARGEST_RECIPE_BYTES // 1024} KiB for a recipe. A recipe lists "
            "columns and words; the rows belong in the table that it names."
        )
    try:
        fields = yaml.load(content, _RecipeLoader)
    except yaml.YAMLError as error:
        raise DataError(f"{path} cannot be read as YAML: {_describe_syntax(error)}") from None
    if not isinstance(fields, dict):
        raise DataError(f"{path} holds no `key: value` lines. `curate recipes new TABLE` drafts a recipe.")
    version = str(fields.get("format_version", RECIPE_FORMAT))
    if version != str(RECIPE_FORMAT):
        raise DataError(
            f"{path} has recipe format {version}, and this release of curate reads format {RECIPE_FORMAT}. "
            "Upgrade curate to use it."
        )
    try:
        return Recipe.model_validate({"name": as_name(path.stem)} | fields)
    except ValidationError as error:
        problems = "".join(f"\n  {_describe_field(problem)}" for problem in error.errors()[:10])
        raise DataError(
            f"{path} is not a valid recipe (docs/reference/recipes.md lists its keys):{problems}"
        ) from None


def as_name(text: str) -> str:
    """A file's name as a recipe's, which also names a folder. Latin letters lose their accents."""
    plain = re.sub(r"(?<=[a-z])[\u0300-\u036f]+", "", unicodedata.normalize("NFKD", text).casefold())
    return "-".join(re.findall(r"\w+", unicodedata.normalize("NFC", plain)))[:80].lstrip("_-") or "my-data"


class _RecipeLoader(yaml.BaseLoader):
    """Keeps every scalar as text, so that the words `no`, `on` and `010` of a table stay as written."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark = self.peek_event().start_mark
        # A few aliases of aliases expand to billions of words.
        if self.check_event(yaml.AliasEvent):
            raise yaml.MarkedYAMLError(problem="recipes take no aliases; quote the word", problem_mark=mark)
        if self.depth > DEEPEST_NESTING:
            raise yaml.MarkedYAMLError(problem="nested more deeply than any recipe", problem_mark=mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, value in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} appears twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
            if isinstance(value, yaml.ScalarNode) and not value.style and value.value in ("", "~", "null"):
                del mapping[key.value]
        return mapping


def _describe_syntax(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"line {error.problem_mark.line + 1}: {error.problem}. Correct that line."
    return f"{str(error).splitlines()[0]}. Save it as UTF-8 text."


def _describe_field(problem: Any) -> str:
    keys = [str(key) for key in problem["loc"] if key != "[key]" and "[" not in str(key)]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_pattern_mismatch":
        message = "names a folder, so it takes only letters, digits, '.', '_' and '-'; `title` takes any text"
    if problem["type"] == "extra_forbidden":
        close = [key for key in get_close_matches(keys[-1], _KEYS, n=1) if key != keys[-1]]
        message = f"no such key here; did you mean {close[0]}?" if close else "no such key here"
    return f"{'.'.join(keys) or 'the recipe'}: {message}"
