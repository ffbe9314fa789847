import pickle
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from curate.files import hash_values
from curate.models import embeddings
from curate.models.devices import running_on
from curate.models.embeddings import Backbone, count_missing, embed, fill_cache, find_cached
from curate.store.layout import Layout
from tests.models.damages import DAMAGES


@dataclass
class Stored:
    """Shards of images whose bytes are a number."""

    layout: Layout
    contents: list[dict[str, int]]

    def shards(self):
        return [SimpleNamespace(sha256=hash_values(images), images=images) for images in self.contents]

    def images(self, image_ids=None, shards=None):
        for shard in shards:
            yield from (
                (name, bytes([n])) for name, n in shard.images.items() if not image_ids or name in image_ids
            )


@dataclass
class Counting:
    key: str = "counting"
    seen: list[int] = field(default_factory=list)
    stop_at: int | None = None

    def encode(self, pngs):
        numbers = [png[0] for png in pngs]
        if self.stop_at in numbers:
            raise KeyboardInterrupt
        self.seen += numbers
        return np.array(numbers, np.float16)[:, None]


class Pickling:
    def map(self, work, units, *, model=False):
        return (pickle.loads(pickle.dumps(work))(pickle.loads(pickle.dumps(unit))) for unit in units)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(embeddings, "IMAGES_PER_PACK", 2)
    return Stored(Layout(tmp_path), [{"a": 1, "b": 2, "c": 3}, {"d": 4, "twin": 1}])


def test_vectors_come_in_the_order_asked_and_equal_images_are_encoded_once(stored):
    encoder = Counting()
    assert embed(stored, ["d", "twin", "c", "a", "d"], encoder).ravel().tolist() == [4, 1, 3, 1, 4]
    assert sorted(encoder.seen) == [1, 3, 4]


def test_a_stopped_run_resumes(stored):
    with pytest.raises(KeyboardInterrupt):
        embed(stored, list("abcd"), Counting(stop_at=4))
    encoder = Counting()
    assert count_missing(stored, list("abcd"), encoder) == 1
    assert embed(stored, list("abcd"), encoder).ravel().tolist() == [1, 2, 3, 4]
    assert encoder.seen == [4]


def test_after_a_rebuild_only_changed_pictures_are_encoded(stored):
    embed(stored, list("abcd"), Counting())
    rebuilt, encoder = Stored(stored.layout, [{"d": 4, "a": 9}, {"c": 3, "b": 2}]), Counting()
    assert embed(rebuilt, list("abcd"), encoder).ravel().tolist() == [9, 2, 3, 4]
    assert encoder.seen == [9]


def test_units_pickle_and_vectors_can_stay_on_disk(stored):
    vectors = fill_cache(stored, list("dcba"), Counting(), Pickling())
    assert vectors.take(np.array([3, 0])).ravel().tolist() == [1, 4]
    assert sorted(len(positions) for positions, _ in vectors.blocks()) == [1, 1, 2]


@pytest.mark.parametrize("damage", DAMAGES)
def test_whatever_file_is_damaged_the_vectors_are_the_same(stored, damage):
    embed(stored, list("abcd"), Counting())
    for path in sorted(stored.layout.cache("embeddings").glob("*/*")):
        damage(path)
        encoder = Counting()
        assert embed(stored, list("abcd"), encoder).ravel().tolist() == [1, 2, 3, 4]
        assert len(encoder.seen) <= 2


def test_every_setting_of_a_backbone_has_its_own_cache():
    changes = [{}, {"name": "resnet50"}, {"pretrained": False}, {"size": 64}, {"hide_centre": 0.5}]
    changes += [{"pretrained": False, "seed": 1}, {"bf16": True}]
    keys = {Backbone(**{"name": "resnet18", "bf16": False, **change}).key for change in changes}
    assert len(keys) == len(changes)
    assert Backbone("resnet18", seed=1).key == Backbone("resnet18").key


def test_the_cache_follows_timms_choice_of_weights(monkeypatch):
    before = Backbone("resnet18").key
    monkeypatch.setattr("timm.get_pretrained_cfg", lambda name: SimpleNamespace(tag="other_in21k"))
    assert Backbone("resnet18").key != before


def test_vectors_of_any_precision_are_found_unless_damaged(stored):
    backbone = Backbone("resnet18")
    embed(stored, list("abcd"), Counting(key=f"{backbone.family}-any"))
    assert find_cached(stored, list("da"), backbone).take().ravel().tolist() == [4, 1]
    for pack in stored.layout.cache("embeddings").rglob("*.npz"):
        pack.write_bytes(pack.read_bytes().replace(b"<f2", b"<i2"))
    assert find_cached(stored, list("da"), backbone) is None


@pytest.mark.parametrize(("hide_centre", "alike"), [(0.0, False), (0.6, True)])
def test_hiding_the_centre_leaves_only_the_border(hide_centre, alike):
    image = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    marked = cv2.circle(image.copy(), (32, 32), 12, 255, -1)
    pngs = [cv2.imencode(".png", pixels)[1].tobytes() for pixels in (image, marked)]
    vectors = Backbone("test_resnet", pretrained=False, size=64, hide_centre=hide_centre).encode(pngs)
    assert np.array_equal(*vectors) == alike
    assert (vectors.astype(float) ** 2).mean(axis=1) == pytest.approx(1, abs=0.01)


def test_dinov2_gives_three_depths_of_features():
    png = cv2.imencode(".png", np.eye(56, dtype=np.uint8) * 255)[1].tobytes()
    assert Backbone("facebook/dinov2-small", pretrained=False, size=56).encode([png]).shape == (1, 3 * 384)


def test_eight_bit_features_are_close_to_full_precision_whatever_shares_their_batch():
    from tests.stages.build.tiny import picture, png

    pngs = [png(picture(number, 112)) for number in range(4)]
    full, quantised = (
        Backbone("facebook/dinov2-small", size=112, bf16=False, int8=on) for on in (False, True)
    )
    exact, close = (each.encode(pngs).astype(float) for each in (full, quantised))
    assert full.key != quantised.key and (exact * close).mean(axis=1).min() > 0.98
    assert np.array_equal(quantised.encode(pngs[2:3])[0], close[2])


def test_only_the_network_that_stays_accurate_runs_in_8_bits():
    with running_on("cpu"):
        keys = [Backbone(f"facebook/dinov2-{size}", int8=True).key for size in ("small", "base")]
    assert [key.endswith("int8") for key in keys] == [True, False]
