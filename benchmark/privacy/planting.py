"""Made-up names, numbers and dates burnt into real films."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SURNAMES = (
    "Okonkwo Lindqvist Abernathy Villanueva Kowalczyk Li Nakamura O'Dwyer Fitzwilliam Haddad Müller Roy"
)
GIVEN_NAMES = "Margaret Tobias Ingrid Rafael Yuki Priya Callum Ana Dmitri Fatima Jo Wendell"
_FAMILIES = ("DejaVuSans", "DejaVuSerif", "Liberation", "STIXGeneral", "cmr10", "cmss10", "cmtt10", "cmb10")
# Under this difference from what lies behind it, text is not there to be read.
LEAST_CONTRAST = 40


@dataclass(frozen=True)
class Planted:
    text: str
    font: str
    size: int
    place: str
    light: bool
    ink: np.ndarray
    """True where a letter covers the film."""


def fonts(*more_folders: Path) -> list[Path]:
    """Without `more_folders`, the fonts that come with matplotlib, which are the same on every machine."""
    folders = Path(matplotlib.get_data_path(), "fonts", "ttf"), *more_folders
    files = sorted(file for folder in folders for file in folder.glob("*.ttf"))
    return [file for file in files if file.name.startswith(_FAMILIES) and "Display" not in file.name]


def made_up_text(random: np.random.Generator) -> str:
    surname, given = (str(random.choice(names.split())) for names in (SURNAMES, GIVEN_NAMES))
    number = f"{random.integers(10**6, 10**7)}"
    date = f"{random.integers(1, 29):02}/{random.integers(1, 13):02}/{random.integers(1925, 2005)}"
    forms = [
        f"{surname.upper()}^{given.upper()}",
        f"{given} {surname}",
        f"{surname.upper()}, {given} {number}",
        f"{given[0]}. {surname} DOB {date}",
        f"{surname.upper()} MRN {number}",
    ]
    return forms[random.integers(len(forms))]


def plant(
    film: np.ndarray, random: np.random.Generator, faces: list[Path] | None = None
) -> tuple[np.ndarray, Planted]:
    """One line, 11 to 40 px tall on a film of 1024, light or dark; one in ten runs up the film."""
    faces = faces or fonts()
    while True:
        text, font = made_up_text(random), faces[random.integers(len(faces))]
        size = round(float(np.exp(random.uniform(np.log(11), np.log(40)))) * min(film.shape) / 1024)
        letters = np.rot90(lettering(text, font, size), random.choice([0, 1, 3], p=[0.9, 0.05, 0.05]))
        place = str(random.choice(["corner", "lungs", "anywhere"], p=[0.5, 0.3, 0.2]))
        shares = {
            "corner": np.abs(random.integers(2, size=2) - random.uniform(0, 0.06, 2)),
            "lungs": random.uniform(0.2, 0.7, 2),
            "anywhere": random.uniform(0, 1, 2),
        }[place]
        light = bool(random.integers(2))
        level = int(random.integers(215, 256) if light else random.integers(0, 41))
        if min(room := np.subtract(film.shape, letters.shape)) < 0:
            continue
        burnt, ink = burn(film, letters, *(shares * room).astype(int), level)
        change = np.abs(burnt.astype(int) - film)
        if ink.any() and np.median(change[ink]) >= LEAST_CONTRAST:
            return burnt, Planted(text, font.stem, size, place, light, ink & (change >= LEAST_CONTRAST / 2))


def lettering(text: str, font: Path, size: int) -> np.ndarray:
    """How much of each pixel the letters cover, from 0 to 1."""
    face = ImageFont.truetype(font, size)
    left, top, right, bottom = face.getbbox(text)
    stamp = Image.new("L", (int(right - left), int(bottom - top)))
    ImageDraw.Draw(stamp).text((-left, -top), text, 255, face)
    return np.asarray(stamp) / 255


def burn(
    film: np.ndarray, letters: np.ndarray, top: int, left: int, level: int
) -> tuple[np.ndarray, np.ndarray]:
    """The film with the letters in this grey, and where they cover it."""
    cover = np.zeros(film.shape)
    cover[top : top + letters.shape[0], left : left + letters.shape[1]] = letters
    return (film * (1 - cover) + level * cover).round().astype(np.uint8), cover > 0.5
