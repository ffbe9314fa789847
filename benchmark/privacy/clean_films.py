"""How often the search for text paints on the chest of a real film that has no name on it.

CURATE_SAMPLE_DATA=SAMPLE python -m benchmark.privacy.clean_films
"""

import os
import zipfile
from pathlib import Path

from curate.models.pixels import decode_grey
from curate.privacy.lettering import find_text, paint


def main() -> None:
    sample = Path(os.environ["CURATE_SAMPLE_DATA"])
    # The thresholds were chosen on `nih-256` and on the first 36 films of `hannover`.
    tuned_on = {file.name for file in (sample / "nih-256").rglob("*.jpg")}
    with zipfile.ZipFile(sample / "kermany" / "chest_xray.zip") as archive:
        children = sorted(name for name in archive.namelist() if name.endswith((".jpeg", ".jpg", ".png")))
        sets = {
            "ChestX-ray14": [
                file.read_bytes()
                for file in (sample / "nih-panel").rglob("*.jpg")
                if file.name not in tuned_on
            ],
            "Hannover": [
                file.read_bytes() for file in sorted((sample / "hannover" / "images").iterdir())[36::2]
            ],
            "Kermany": [archive.read(name) for name in children[::60]],
        }
    for title, files in sets.items():
        painted = touched = 0
        for film in map(decode_grey, files):
            changed = paint(film, find_text(film, 1536)) != film
            height, width = film.shape
            painted += bool(changed.any())
            touched += bool(changed[height // 4 : -height // 4, width // 4 : -width // 4].any())
        print(
            f"{title}: of {len(files)} films, {painted} painted and {touched} in the central half", flush=True
        )


if __name__ == "__main__":
    main()
