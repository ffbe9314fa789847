"""A hospital's films never pass for a public corpus's because of their layout."""

import pytest

from curate.privacy.origin import is_own
from tests.stages.build.conftest import build, unchecked  # noqa: F401
from tests.stages.build.tiny import picture, png


@pytest.mark.usefixtures("unchecked")
@pytest.mark.parametrize(("ill", "own"), [("IM-0002-0001", True), ("person1_virus_6", False)])
def test_a_viewer_s_export_in_two_class_folders_is_not_kermany_s(tmp_path, build, ill, own):  # noqa: F811
    for number, name in enumerate(["NORMAL/IM-0001-0001", f"PNEUMONIA/{ill}"]):
        (tmp_path / "raw" / name).parent.mkdir(parents=True)
        (tmp_path / "raw" / f"{name}.png").write_bytes(png(picture(number)))
    guessed = build(None, "guessed", recipe=tmp_path / "raw")
    assert (guessed.manifest.name != "kermany") == is_own(guessed) == own
    assert is_own(build(tmp_path / "raw", "named", recipe="kermany", split="hash")) == own


@pytest.mark.usefixtures("unchecked")
def test_rsna_s_table_with_other_ids_is_the_user_s_own(tmp_path, build):  # noqa: F811
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/stage_2_train_labels.csv").write_text("patientId,Target\nsmith,1\njones,0\n")
    assert is_own(build(tmp_path / "raw", recipe="rsna", labels_only=True, views="PA,AP,UNKNOWN"))
