"""A protocol: which models are trained, and how."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from curate.errors import UsageError
from curate.models.embeddings import timm_name
from curate.models.heads import C_VALUES
from curate.models.schedule import Schedule
from curate.resources import resource_folder
from curate.stages.benchmark.folds import MOST_FOLDS

FORMAT_VERSION = 1
BUILT_IN = ("quick", "paper")
ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class SourceClassifier(_Strict):
    enabled: bool = True
    model: ModelName | None = None
    from_scratch: bool = False


class Protocol(_Strict):
    """The keys are explained in `benchmark/protocols/`."""

    format_version: int = FORMAT_VERSION
    method: Literal["probe", "fine-tune"]
    models: Annotated[tuple[ModelName, ...], Field(min_length=1)]
    pretrained: bool = True
    size: Annotated[int, Field(ge=32, le=2048)] = 224
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 34
    folds: Annotated[int, Field(ge=2, le=MOST_FOLDS)] | None = None
    resamples: Annotated[int, Field(ge=100, le=100_000)] = 1000
    c_values: Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1)] = C_VALUES
    training: Schedule = Schedule()
    source_classifier: SourceClassifier = SourceClassifier()
    shortcut_baselines: bool = True
    balancing_gain: bool = True

    @property
    def initialisation(self) -> str:
        return "pretrained" if self.pretrained else "random"

    def as_dict(self) -> dict[str, object]:
        """Every setting that has an effect, as a protocol file would hold it."""
        unused = {"training" if self.method == "probe" else "c_values"}
        return self.model_dump(mode="json", exclude=unused if self.folds else unused | {"folds"})


def load_protocol(
    choice: str | Path,
    models: str | Sequence[str] | None,
    pretrained: bool,
    size: int | None,
    folds: int | None = None,
) -> tuple[str, str, Protocol]:
    """Return the protocol's name, the run's name, and the protocol with the command's options applied."""
    built_in = {name: resource_folder("protocols") / f"{name}.yaml" for name in BUILT_IN}
    written = _read(built_in[str(choice)] if choice in BUILT_IN else Path(choice))
    name = re.sub(r"[^\w-]+", "-", Path(choice).stem).strip("-") or "custom"
    # A changed copy must not pass for the original on a card.
    if name.lower() in BUILT_IN and written != _read(built_in[name.lower()]):
        name += "-custom"
    models = models.split(",") if isinstance(models, str) else models
    given = {"pretrained": pretrained and written.pretrained, "models": models, "size": size, "folds": folds}
    options = {key: value for key, value in given.items() if value is not None}
    try:
        protocol = Protocol.model_validate(written.model_dump() | options)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"--{fault['loc'][0]}: {fault['msg']}; got {fault['input']!r}.") from None
    protocol = protocol.model_copy(update={"models": tuple(dict.fromkeys(map(timm_name, protocol.models)))})
    run = name + (f"-{protocol.size}px" if protocol.size != written.size else "")
    run += f"-{protocol.folds}-folds" if protocol.folds != written.folds else ""
    return name, run + ("-no-pretrained" if protocol.pretrained != written.pretrained else ""), protocol


def _read(path: Path) -> Protocol:
    if not path.is_file():
        raise UsageError(f"--protocol must be {', '.join(BUILT_IN)} or a YAML file; got {str(path)!r}.")
    try:
        fields = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(fields, dict):
        raise UsageError(
            f"{path} holds no settings. Start from a copy of {resource_folder('protocols')}/quick.yaml."
        )
    version = fields.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UsageError(
            f"{path} is in format {version}, and this curate reads formats up to {FORMAT_VERSION}. "
            "Upgrade curate."
        )
    try:
        protocol = Protocol.model_validate(fields)
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise UsageError(f"{path} is not a valid protocol. {faults}.") from None
    if unused := sorted(set(fields) - set(protocol.as_dict()) - {"folds"}):
        raise UsageError(f"{path}: `{unused[0]}` has no effect under method {protocol.method}. Remove it.")
    return protocol
