import pickle

import numpy as np
import pytest
import torch

import curate
from curate.models.backbones import load_backbone, to_input
from curate.models.devices import Device
from curate.models.pixels import decode_square
from curate.store import CuratedDataset


def test_items_are_what_the_benchmark_trains_on(phantom_dataset):
    stored = CuratedDataset(phantom_dataset("chexpert"))
    rows, pngs = stored.rows("default").query("split == 'train'"), dict(stored.images())
    dataset = curate.torch_dataset(stored.folder, size=32)
    batch = torch.utils.data.default_collate(list(dataset))
    assert (batch["image_id"], dataset.findings) == (rows["image_id"].tolist(), list(stored.schema.names))
    squares = [decode_square(pngs[image_id], 32) for image_id in batch["image_id"]]
    expected = to_input(squares, load_backbone("resnet10t", pretrained=False), Device("cpu"))
    torch.testing.assert_close(batch["image"], expected)
    np.testing.assert_array_equal(np.where(batch["mask"], batch["target"], np.nan), stored.targets(rows))
    assert batch["target"][~batch["mask"]].eq(0).all()
    assert len(pickle.dumps(dataset)) < len(dataset) * 32 * 32 / 4


def test_a_finding_that_the_corpus_does_not_label_is_masked(phantom_dataset, monkeypatch):
    monkeypatch.setattr(CuratedDataset, "targets", lambda self, rows: np.tile([1, 0, np.nan], (len(rows), 1)))
    item = curate.torch_dataset(phantom_dataset(), "test", 16)[0]
    assert (item["target"].tolist(), item["mask"].tolist()) == ([1, 0, 0], [True, True, False])


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & set(torch.multiprocessing.get_all_start_methods()))
)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_workers_give_the_same_transformed_items(phantom_dataset, start):
    folder = phantom_dataset()
    plain = curate.torch_dataset(folder, "test", 16, standardise=False)
    negated = curate.torch_dataset(folder, "test", 16, transform=torch.neg, standardise=False)
    loader = torch.utils.data.DataLoader(negated, batch_size=4, num_workers=1, multiprocessing_context=start)
    images = torch.cat([batch["image"] for batch in loader])
    assert torch.equal(-images, torch.stack([item["image"] for item in plain]))
    assert -1 <= images.min() < images.max() <= 0


@pytest.mark.parametrize("option", [{"split": "val"}, {"size": 0}, {"config": "all"}])
def test_a_wrong_argument_is_named(built_phantom, option):
    with pytest.raises(curate.UsageError, match=f"^{next(iter(option))} must be"):
        curate.torch_dataset(built_phantom("chestxray14"), **option)


def test_an_open_dataset_outlives_a_prune_and_its_files_go_once_it_is_closed(phantom_dataset, tmp_path):
    folder = phantom_dataset()
    earlier = curate.torch_dataset(folder, size=16)
    first, files = earlier[0], {path for path, _ in earlier.squares.places}
    (tmp_path / "list.csv").write_text(f"image_id\n{first['image_id']}\n")
    curate.prune(folder, list=tmp_path / "list.csv")
    assert len(curate.torch_dataset(folder, size=16)) == len(earlier) - 1
    assert torch.equal(pickle.loads(pickle.dumps(earlier))[0]["image"], first["image"])
    del earlier
    curate.torch_dataset(folder, size=16)
    assert not all(path.exists() for path in files)
