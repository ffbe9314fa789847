"""One file of a finished folder is damaged. Every command then gives what it gave, or says what to do."""

import random
import re
import shutil
import time

import datasets
import pytest

import curate
from curate.errors import CurateError
from curate.phantoms import draw_corpus
from curate.stages.review import simulate_readers
from curate.store import CuratedDataset, checksums
from curate.store.layout import Layout

pytestmark = pytest.mark.slow


def cut_short(path, rng):
    path.write_bytes(path.read_bytes()[: rng.randrange(path.stat().st_size)])


def change_a_bit(path, rng):
    content = bytearray(path.read_bytes())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    path.write_bytes(content)


DAMAGE = [cut_short, change_a_bit, lambda path, _: path.write_bytes(b""), lambda path, _: path.unlink()]
# Each kind of file, with the commands that depend on it most. --exhaustive runs them all on each.
FILES = {
    "manifest.json": ["rows"],
    "ledger.parquet": ["card"],
    "data/*": ["pixels", "rows"],
    "README.md": ["validate"],
    "card.html": ["card"],
    "figures/*": ["card"],
    "pruned.parquet": ["build"],
    "evidence/build/*": ["card"],
    "evidence/audit/*.json": ["card"],
    "evidence/audit/*.parquet": ["card"],
    "evidence/review/*": ["card"],
    "reviews/corrections.parquet": ["review", "build", "card"],
    "reviews/reviews.sqlite": ["review"],
    ".curate/local.json": ["rows"],
    ".curate/cache/card/*": ["card"],
    ".curate/cache/pixels/*/*.png-pack": ["build from the cache", "pixels"],
    ".curate/cache/pixels/*/*.parquet": ["build"],
    ".curate/cache/embeddings/*/*.npz": ["audit"],
}


class Finished:
    """A folder that was built, reviewed, corrected, pruned and audited, and a copy to restore it from."""

    def __init__(self, root):
        self.folder, self.copy, self.listed = root / "set", root / "copy", root / "drop.csv"
        drawn = draw_corpus("chestxray14", root / "raw", patients=50, size=32, error_rate=0.3)
        self.source = drawn.folder
        self.build()
        simulate_readers(CuratedDataset(self.folder), drawn.truth)
        assert curate.review_apply(self.folder)["applied"]["labels"]
        CuratedDataset(self.folder).rows()[["image_id"]].head(1).to_csv(self.listed, index=False)
        curate.prune(self.folder, list=self.listed)
        curate.audit(self.folder, model="pixels")
        curate.review_summary(self.folder)
        self.expected = {name: command() for name, command in self.commands.items()}
        shutil.copytree(self.folder, self.copy)

    def build(self):
        return curate.build("chestxray14", source=self.source, out=self.folder, findings="paper")[
            "fingerprint"
        ]

    def build_from_the_cache(self):
        for shard in self.folder.glob("data/*"):
            shard.unlink()
        return self.build()

    def card(self):
        curate.card(self.folder)
        # A repaired shard has a new name.
        return re.sub(r"data/\S+|checksum \w+", "", (self.folder / "README.md").read_text("utf-8"))

    @property
    def commands(self):
        return {
            "rows": lambda: CuratedDataset(self.folder).rows().to_csv(),
            "pixels": lambda: dict(CuratedDataset(self.folder).images()),
            "card": self.card,
            "audit": lambda: curate.audit(self.folder, model="pixels")["findings"],
            "review": lambda: curate.review_summary(self.folder)["error_rates"],
            "build": self.build,
            "build from the cache": self.build_from_the_cache,
            "validate": lambda: curate.validate(self.folder)["fingerprint"],
        }

    def follow(self, advice, damaged):
        """Do what the message says."""
        if "prune --revert" in advice:
            curate.prune(self.folder, revert=True)
            curate.prune(self.folder, list=self.listed)
        elif damaged.name == "reviews.sqlite":
            assert "copy" in advice or "backup" in advice
            shutil.copy(self.copy / damaged.relative_to(self.folder), damaged)
        elif "review apply" in advice:
            damaged.unlink(missing_ok=True)
            curate.review_apply(self.folder)
        elif "`curate audit`" in advice:
            self.commands["audit"]()
        elif "`curate review summary`" in advice:
            self.commands["review"]()
        else:
            assert "curate build" in advice
            if "delete it" in advice:
                damaged.unlink()
            self.build()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return Finished(tmp_path_factory.mktemp("damage"))


@pytest.fixture
def whole(finished):
    shutil.rmtree(finished.folder)
    shutil.copytree(finished.copy, finished.folder)
    return finished


def pytest_generate_tests(metafunc):
    if "pattern" in metafunc.fixturenames:
        cases = [(name, place % len(DAMAGE), FILES[name]) for place, name in enumerate(FILES)]
        if metafunc.config.getoption("exhaustive"):
            cases = [(name, damage, None) for name in FILES for damage in range(len(DAMAGE))]
        metafunc.parametrize(("pattern", "damage", "names"), cases)


def test_a_command_gives_the_same_result_or_a_remedy_that_works(whole, pattern, damage, names):
    rng = random.Random(f"{pattern}{damage}")
    damaged = rng.choice(sorted(path for path in whole.folder.glob(pattern) if path.stat().st_size))
    DAMAGE[damage](damaged, rng)
    for name in names or rng.sample(list(whole.commands), len(whole.commands)):
        try:
            outcome = whole.commands[name]()
        except CurateError as error:
            assert damaged.name in str(error)
            whole.follow(str(error), damaged)
            outcome = whole.commands[name]()
        assert outcome == whole.expected[name], f"{name} after damage to {damaged.name}"


def test_a_repaired_shard_is_not_served_from_the_loader_s_cache(whole, tmp_path):
    def loaded():
        return datasets.load_dataset(str(whole.folder), cache_dir=tmp_path, split="train")["image_id"][:]

    train, other = (next(whole.folder.glob(f"data/{split}-*")) for split in ("train", "test"))
    right = CuratedDataset(whole.folder).rows("default").query("split == 'train'")["image_id"].tolist()
    shutil.copy(other, train)
    assert loaded() != right
    (whole.folder / "manifest.json").unlink()
    whole.build()
    assert loaded() == right
    assert not curate.build("chestxray14", source=whole.source, out=whole.folder)["changed"]


def test_a_large_file_is_hashed_once_until_it_is_touched(tmp_path, monkeypatch):
    layout, path, hashed = Layout(tmp_path), tmp_path / "shard", []
    layout.private.mkdir()
    path.write_bytes(bytes(2**20))
    right, hash_file = checksums.hash_file(path), checksums.hash_file
    monkeypatch.setattr(checksums, "hash_file", lambda file: hashed.append(file) or hash_file(file))
    time.sleep(0.15)  # A file that has only just been written is not remembered.
    assert [checksums.is_intact(path, right, layout) for _ in range(3)] == [True] * 3 and len(hashed) == 1
    change_a_bit(path, random.Random(0))
    assert not checksums.is_intact(path, right, layout)


def test_a_large_file_that_was_just_written_and_hashed_is_not_read_again(tmp_path, monkeypatch):
    layout, path = Layout(tmp_path), tmp_path / "shard"
    layout.private.mkdir()
    with path.open("wb") as file:
        file.truncate(2**27)
    right = checksums.remembered_hash(path, layout)
    with monkeypatch.context() as unreadable:
        unreadable.delattr(checksums, "hash_file")
        assert checksums.is_intact(path, right, layout)
    with path.open("r+b") as file:
        file.write(b"x")
    assert not checksums.is_intact(path, right, layout)
