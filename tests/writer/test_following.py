"""A decision stays with its picture, or the command stops and says why."""

import random

import cv2
import pytest

import curate
from curate.errors import DataError
from curate.store import CuratedDataset
from tests.stages.build.tiny import picture, png
from tests.writer.shelf import Shelf, correct, corrected, numbers, prune, read

pytestmark = pytest.mark.usefixtures("unchecked", "build")


@pytest.fixture
def shelf(tmp_path):
    """Picture 3 is pruned and picture 4 corrected."""
    shelf = Shelf(tmp_path, "a", range(12))
    shelf.build()
    prune(shelf.folder, "film3")
    correct(shelf.folder, "film4")
    return shelf


def jpeg(number):
    return cv2.imencode(".jpg", picture(number), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def ids(folder):
    return set(CuratedDataset(folder).rows()["image_id"])


def test_decisions_follow_their_pictures_when_every_name_moves_on_by_one(shelf):
    shelf.files = {f"film{number - 1}": number for number in range(1, 12)}
    shelf.build()
    assert 3 not in numbers(shelf.folder).values()
    assert corrected(shelf.folder) == read(shelf.folder) == {"film3"}
    correct(shelf.folder, "film4")
    assert {numbers(shelf.folder)[name] for name in corrected(shelf.folder)} == {4, 5}


def test_decisions_wait_for_pictures_that_leave_and_return(shelf):
    whole = dict(shelf.files)
    shelf.files = {name: number for name, number in whole.items() if number not in (3, 4)}
    assert {each["code"]: each["count"] for each in shelf.build()["notices"]}["decided_absent"] == 2
    correct(shelf.folder, "film6")
    shelf.files = whole
    shelf.build()
    assert "film3" not in ids(shelf.folder) and corrected(shelf.folder) == {"film4", "film6"}


@pytest.mark.parametrize("options", [{"content": jpeg}, {"size": 32}, {"labels_only": True}])
def test_a_picture_that_is_saved_or_built_another_way_keeps_its_decisions(shelf, options):
    shelf.build(**options)
    assert "film3" not in ids(shelf.folder) and corrected(shelf.folder) == read(shelf.folder) == {"film4"}


@pytest.mark.parametrize(("answer", "follows"), [("same", True), ("other", False)])
def test_another_picture_under_a_decided_name_stops_the_build_until_the_user_says(shelf, answer, follows):
    before = CuratedDataset(shelf.folder).manifest
    shelf.files |= {"film3": 103, "film4": 104}
    with pytest.raises(DataError, match=r"2 images .* film\d now holds another picture.* --replaced same"):
        shelf.build()
    assert CuratedDataset(shelf.folder).manifest == before
    shelf.build(replaced=answer)
    shelf.build(seed=1)
    assert ("film3" in ids(shelf.folder)) != follows
    assert (
        corrected(shelf.folder) == read(shelf.folder) & ids(shelf.folder) == ({"film4"} if follows else set())
    )


def test_pictures_that_were_renamed_and_saved_again_are_recognised(shelf):
    shelf.files = {f"new{number}": number for number in range(12)}
    with pytest.raises(DataError, match="film3 looks like the new new3"):
        shelf.build(content=jpeg)
    shelf.build(content=jpeg, replaced="same")
    assert "new3" not in ids(shelf.folder) and corrected(shelf.folder) == read(shelf.folder) == {"new4"}


def test_a_source_that_changed_beyond_recognition_stops_the_build(shelf):
    shelf.files = {f"new{number}": number for number in range(12)}
    with pytest.raises(DataError, match="film3 is gone"):
        shelf.build(content=lambda number: png(picture(number)[10:, 10:]))


@pytest.mark.parametrize("labels_only", [False, True])
def test_a_merge_keeps_its_decisions_when_a_source_is_renamed_or_the_order_changes(tmp_path, labels_only):
    one, other, both = Shelf(tmp_path, "a", range(8)), Shelf(tmp_path, "b", range(4, 12)), tmp_path / "both"
    one.build(labels_only=labels_only), other.build(labels_only=labels_only)
    curate.merge(one.folder, other.folder, out=both)
    prune(both, "a/film5"), prune(both, "a/film1"), correct(both, "a/film6"), correct(both, "a/film2")
    curate.merge(other.folder, one.folder.rename(tmp_path / "c"), out=both)
    assert sorted(int(name[6:]) for name in ids(both)) == [0, 2, 3, 4, *range(6, 12)]
    assert corrected(both) == read(both) == {"b/film6", "c/film2"}
    assert CuratedDataset(both).settings.split == "sources"


def test_what_one_source_decided_holds_for_the_other_s_copy_of_the_picture(shelf, tmp_path):
    other, third = Shelf(tmp_path, "b", range(12)), Shelf(tmp_path, "c", range(12))
    other.build(), third.build()
    curate.merge(other.folder, shelf.folder, out=tmp_path / "both")
    curate.merge(third.folder, tmp_path / "both", out=tmp_path / "all")
    for folder in (tmp_path / "both", tmp_path / "all"):
        rows = CuratedDataset(folder).rows().set_index("image_id").rename(numbers(folder))
        assert sorted(rows.index) == [0, 1, 2, *range(4, 12)]
        assert rows.loc[4, ["pneumonia", "no_finding", "label_source"]].tolist() == [1, 0, "reviewed"]


class Walk:
    """Random changes to two sources and their merge, beside a plain record of what must then hold."""

    def __init__(self, root, seed):
        self.random, self.merged, self.unused = random.Random(seed), root / "both", iter(range(20, 200))
        self.shelves = [Shelf(root, "a", range(12)), Shelf(root, "b", range(8, 20))]
        self.folders = [*(shelf.folder for shelf in self.shelves), self.merged]
        self.pruned, self.corrected = ({folder: set() for folder in self.folders} for _ in range(2))
        self.held, self.inherited = {}, set()
        for shelf in self.shelves:
            self.rebuild(shelf)
        self.merge()

    def rebuild(self, shelf):
        try:
            shelf.build()
        except DataError as error:
            assert "cannot be placed" in str(error)
            self.check(shelf.folder)
            shelf.build(replaced="other")
        self.held[shelf.folder] = set(shelf.files.values())

    def change_files(self):
        shelf = self.random.choice(self.shelves)
        for _ in range(3):
            one, other = self.random.sample(sorted(shelf.files), 2)
            match self.random.choice(["add", "remove", "rename", "swap", "overwrite"]):
                case "add":
                    absent = sorted(set(range(20)) - set(shelf.files.values()))
                    shelf.files[f"added{next(self.unused)}"] = self.random.choice(absent)
                case "remove":
                    del shelf.files[one]
                case "rename":
                    shelf.files[f"renamed{next(self.unused)}"] = shelf.files.pop(one)
                case "swap":
                    shelf.files[one], shelf.files[other] = shelf.files[other], shelf.files[one]
                case "overwrite":
                    shelf.files[one] = next(self.unused)
        self.rebuild(shelf)

    def merge(self):
        sources = self.random.sample(self.folders[:2], 2)
        try:
            curate.merge(*sources, out=self.merged)
        except DataError as error:
            assert "cannot be placed" in str(error)
            curate.merge(*sources, out=self.merged, replaced="other")
        gone = {number for each in sources for number in self.pruned[each] & self.held[each]}
        self.held[self.merged] = (self.held[sources[0]] | self.held[sources[1]]) - gone
        self.inherited = {number for each in sources for number in self.corrected[each] & self.held[each]}

    def decide(self):
        folder = self.random.choice(self.folders)
        done = {number for each in self.folders for number in self.corrected[each]}
        image_id, number = self.random.choice(sorted(numbers(folder).items()))
        if number in done or self.random.random() < 0.5:
            prune(folder, image_id)
            self.pruned[folder].add(number)
        else:
            correct(folder, image_id)
            self.corrected[folder].add(number)

    def check(self, folder):
        found = numbers(folder)
        assert sorted(found.values()) == sorted(self.held[folder] - self.pruned[folder])
        changed = self.corrected[folder] | (self.inherited if folder == self.merged else set())
        rows = CuratedDataset(folder).rows().set_index("image_id").rename(found)
        assert rows["pneumonia"].to_dict() == {n: n % 2 ^ (n in changed) for n in found.values()}
        assert {found[name] for name in read(folder) & found.keys()} == self.corrected[folder] & set(
            rows.index
        )


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_after_any_sequence_of_changes_every_decision_is_on_its_own_picture(tmp_path, seed):
    walk = Walk(tmp_path, seed)
    for _ in range(14):
        walk.random.choice([walk.decide, walk.decide, walk.change_files, walk.change_files, walk.merge])()
        for folder in walk.folders:
            walk.check(folder)
    assert all(curate.validate(folder) for folder in walk.folders)
