import shutil

import pytest

from curate.images.originals import Originals
from curate.stages.build import transcode
from tests.stages.build.tiny import files_under, pack, write_corpus

pytestmark = pytest.mark.usefixtures("unchecked")


def flip(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = {"cut": lambda content: content[:-40], "emptied": lambda content: b"", "one bit": flip}


@pytest.fixture
def corpus(tmp_path):
    return write_corpus(tmp_path / "raw", patients=4)


def pictures(dataset):
    return dict(dataset.images(dataset.rows()["image_id"].tolist()))


@pytest.mark.parametrize("pattern", ["pixels/*/*.png-pack", "pixels/*/*.parquet", "archives/*.zip"])
def test_a_damaged_cache_is_made_again_from_the_source(corpus, build, tmp_path, pattern):
    source = pack(tmp_path / "all.tar.gz", files_under(corpus), corpus)
    options = {"views": "PA,AP", "cohort": "all", "balance": "none"}
    first = build(source, **options)
    expected = first.manifest.fingerprint, pictures(first)
    for damage in DAMAGE.values():
        (file,) = first.layout.cache("").glob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        shutil.rmtree(first.layout.data)
        again = build(source, **options)
        assert (again.manifest.fingerprint, pictures(again)) == expected


def test_an_unchanged_rebuild_reads_no_pack(corpus, build, monkeypatch):
    build(corpus)
    monkeypatch.setattr(transcode.PixelCache, "read", None)
    assert not build(corpus).result["changed"]


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_copy_of_an_original_is_fetched_again(corpus, tmp_path, damage):
    originals = Originals(pack(tmp_path / "all.tar.gz", files_under(corpus), corpus), tmp_path / "kept")
    path = "all.tar.gz/images/00000001_000.png"
    originals.fetch_from_tars([path])
    whole, (kept,) = originals.read(path), (tmp_path / "kept").glob("*.png")
    kept.write_bytes(DAMAGE[damage](whole))
    assert originals.read(path) == whole
