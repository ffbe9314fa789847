"""What every layout writes with: films in each file format, and tables."""

import gzip
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from curate.phantoms.cases import Study
from curate.phantoms.drawing import draw_film
from curate.phantoms.sites import Site

_FAINT = 0.15


@dataclass(frozen=True)
class Film:
    image_id: str
    path: str
    view: str
    study: Study
    width: int
    height: int


@dataclass
class Studio:
    folder: Path
    site: Site
    size: int
    fainter_in: str | None
    rng: np.random.Generator
    films: list[Film] = field(default_factory=list)

    def expose(self, study: Study, view: str, image_id: str, path: str, bits: int = 8) -> Film:
        """Draw a film and save it at `path`, in the format that its suffix names."""
        visibility = _FAINT if study.sex == self.fainter_in else 1.0
        brightness = draw_film(study, view, self.site, self.size, visibility, self.rng)
        pixels = np.round(brightness * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)
        if path.endswith(".dicom"):
            self.write(path, _as_dicom(pixels, bits, study, image_id))
        else:
            self.write(path, cv2.imencode(Path(path).suffix, pixels)[1].tobytes())
        self.films.append(Film(image_id, path, view, study, width=pixels.shape[1], height=pixels.shape[0]))
        return self.films[-1]

    def move_last(self, path: str) -> None:
        """Put the film that was drawn last at another path."""
        drawn = self.folder / self.films[-1].path
        self.write(path, drawn.read_bytes())
        drawn.unlink()
        self.films[-1] = replace(self.films[-1], path=path)

    def write(self, path: str, content: str | bytes) -> None:
        content = content.encode() if isinstance(content, str) else content
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_bytes(gzip.compress(content, mtime=0) if path.endswith(".gz") else content)

    def write_table(self, path: str, rows: Sequence[Mapping[str, object]]) -> None:
        self.write(path, pd.DataFrame(rows, dtype=object).to_csv(index=False, lineterminator="\n"))

    def digits(self, count: int) -> str:
        return "".join(map(str, self.rng.integers(1, 10, count)))

    def hexadecimal(self, count: int) -> str:
        return self.rng.bytes(count // 2).hex()


def _as_dicom(pixels: np.ndarray, bits: int, study: Study, image_id: str) -> bytes:
    """Every other film is MONOCHROME1, as many of VinDr-CXR's are."""
    from pydicom import Dataset
    from pydicom.uid import DigitalXRayImageStorageForPresentation, generate_uid

    dataset = Dataset()
    inverted = study.patient % 2 == 0
    dataset.set_pixel_data(
        2**bits - 1 - pixels if inverted else pixels, "MONOCHROME1" if inverted else "MONOCHROME2", bits
    )
    dataset.SOPClassUID = DigitalXRayImageStorageForPresentation
    dataset.SOPInstanceUID = dataset.file_meta.MediaStorageSOPInstanceUID = generate_uid(
        entropy_srcs=[image_id]
    )
    dataset.PatientSex, dataset.PatientAge = study.sex, f"{study.age:03d}Y"
    dataset.WindowCenter, dataset.WindowWidth = 2 ** (bits - 1), 2**bits
    content = io.BytesIO()
    dataset.save_as(content, enforce_file_format=True)
    return content.getvalue()
