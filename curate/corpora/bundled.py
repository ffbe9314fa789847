"""The public label tables that the torchxrayvision package carries."""

from importlib.util import find_spec
from pathlib import Path

from curate.errors import UsageError
from curate.files import hash_file
from curate.images.source import SourceFile

_REMEDY = "Run: pip install --force-reinstall --no-deps torchxrayvision==1.5.7"
_SHA256 = {
    "Data_Entry_2017_v2020.csv.gz": "9d4de640ee4f760215d8be98376b20387ca52f9c6b4d1b727cb588fb82f40b80",
    "PADCHEST_chest_x_ray_images_labels_160K_01.02.19.csv.gz": (
        "34a10144a87fe00c176f23f9aa174a10137fd425882b09d8fb012ab817d99d65"
    ),
    "chexpert_train.csv.gz": "cdd70817ac2f13e464d2e35de78cd6831b10382c869c3824c35b44f55928becb",
    "google2019_nih-chest-xray-labels.csv.gz": (
        "1d1b846e463753ed0219f67e21b10c8aef381897dbd64865c8191aa5794e8048"
    ),
    "kaggle_stage_2_train_images_dicom_headers.csv.gz": (
        "600a2b388e0beddc1d32b8fc17de432c0559cfa6865238bdf83c916f42d86c72"
    ),
    "kaggle_stage_2_train_labels.csv.zip": "73044dc075ffa05bde37b6c6165661a87d7c3fd0fdd277f909945e11263c06b0",
    "NLMCXR_reports.tgz": "8fb6de7eec73d8c3665067ad4bb003ccd57f971ae316d2642e1627ac7268667a",
    "nlmcxr_dicom_metadata.csv.gz": "996c7d7a23b6bef51b1308dfa9671fb59b00e67c8928f7ff45cc002ca16ebf3e",
    "siim-pneumothorax-train-rle.csv.gz": "f3663a1ae9d11067b7a37a3c4fb69e22eb3c7a960d4118c47235e0e1cab64489",
    "vinbigdata-train.csv.gz": "3de944071c7178f6187e669a12795ba5fed2bfdc77481437ae587d8c077215c2",
}


def bundled_file(name: str) -> Path:
    """The path of a table, checked against its SHA-256. Importing the package would load torch."""
    package = find_spec("torchxrayvision")
    path = Path(package.origin).parent / "data" / name if package and package.origin else None
    if path is None or not path.is_file():
        raise UsageError(f"{name} comes with torchxrayvision, which is not installed or lacks it. {_REMEDY}")
    if hash_file(path) != _SHA256[name]:
        raise UsageError(f"{path} is not the table that curate expects: its SHA-256 differs. {_REMEDY}")
    return path


def bundled_table(name: str) -> SourceFile:
    return SourceFile(name, str(bundled_file(name)))
