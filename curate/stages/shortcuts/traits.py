"""Each film's traits, as words and numbers that name nobody."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from curate.groups import FEWEST_PATIENTS
from curate.images.making import BORDER_STATISTICS

_MOST_VALUES = 12
_LONGEST_FORM = 12
_HEX = re.compile(r"(?<![^\W_])(?=[a-f]*\d)[\da-f]{8,}(?![^\W_])")
_WORDS = re.compile(r"[^\W\d_]+(?:[ _.-]+[^\W\d_]+)*")
_STAND_INS = {"a": "abc", "9": "123", "#": "1a2b"}


def file_traits(facts: pd.DataFrame) -> pd.DataFrame:
    """A column for each trait, with values that read on from "the images have"."""
    width, height = (facts[name].astype("str") for name in ("made_width", "made_height"))
    devices = pd.Series(pd.factorize(facts["made_device"])[0] + 1, facts.index)
    return pd.DataFrame(
        {
            "size": "a size of " + width + " by " + height,
            "format": "the format " + facts["made_format"],
            "bit depth": "a depth of " + facts["made_bits"].astype("str") + " bits",
            "colour": facts["made_colour"].map({True: "colour channels", False: "one grey channel"}),
            "compression": ("the compression " + facts["made_compression"]).where(
                facts["made_compression"] != ""
            ),
            "device": ("the DICOM tags of device " + devices.astype("str")).where(devices > 0),
        }
    )


def file_numbers(facts: pd.DataFrame) -> pd.DataFrame:
    width, height = (facts[name].to_numpy(float) for name in ("made_width", "made_height"))
    quality = facts["made_compression"].str.extract(r"^JPEG quality (\d+)$")[0].astype(float)
    numbers = {"width": width, "height": height, "ratio of width to height": (width / height).round(2)}
    return pd.DataFrame(numbers | {"JPEG quality": quality}, facts.index)


def border_numbers(borders: pd.Series) -> pd.DataFrame:
    values = np.frombuffer(bytes.fromhex("".join(borders.tolist())), np.uint8).reshape(len(borders), -1)
    return pd.DataFrame(values, borders.index, BORDER_STATISTICS)


def name_traits(paths: pd.Series, findings: Sequence[str] = ()) -> pd.DataFrame:
    for name in (name for name in findings if re.search(r"\d", name)):
        paths = paths.map(partial(_as_word(name).sub, "x"), na_action="ignore")
    forms = [f"a name of the form {_form(path)}" for path in paths.fillna("").tolist()]
    return pd.DataFrame({"form of name": forms}, paths.index)


def _form(path: str) -> str:
    """Only the order of letters, digits and marks. A file named after its class is no clue."""
    folder, _, name = path.lower().rpartition("/")
    # A number in a class's name, as in COVID-19, belongs to the word.
    name = _as_word(folder.rpartition("/")[2]).sub("x", re.sub(r"\.[a-z]\w{1,4}$", "", name))
    name = _HEX.sub(lambda found: "9" if found[0].isdigit() and len(found[0]) < 16 else "\0", name)
    form = re.sub(r"[^a9\0()]+", "_", re.sub(r"\d+", "9", _WORDS.sub("a", name))).replace("\0", "#")
    return "".join(_STAND_INS.get(mark, mark) for mark in form[:_LONGEST_FORM])


@lru_cache(maxsize=64)
def _as_word(folder: str) -> re.Pattern[str]:
    parts = re.findall(r"[^\W\d_]{3,}|\d+", folder)
    is_class = len(parts) > 1 and not parts[0].isdigit() and len(folder) < 40
    return re.compile(r"[\W_]?".join(parts) + r"(?!\d)" if is_class else "(?!)", re.IGNORECASE)


def common_values(values: pd.Series, patients: pd.Series, least_share: float = 0.0) -> list[str]:
    """The commonest first. A value that few patients share is no pattern, and could point to one of them."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")[:_MOST_VALUES]
    frequent = counts.index[counts >= least_share * len(values)]
    return [value for value in frequent if patients[values == value].nunique() >= FEWEST_PATIENTS]
