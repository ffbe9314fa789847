import numpy as np
import pytest
import timm
import torch

from curate.errors import DataError, UsageError
from curate.models.backbones import load_backbone, to_input, weights_of
from curate.models.devices import Device


def first_weights(network):
    return next(network.parameters())


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(UsageError, match="resnet50"):
        load_backbone("resnet-50")


def test_weights_that_cannot_be_loaded_are_an_error(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no route to host")

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(DataError, match=r"no route to host.*--no-pretrained"):
        load_backbone("test_resnet")


def test_random_weights_follow_the_seed_and_leave_the_callers_generator_alone():
    state = torch.get_rng_state()
    one, same, other = (load_backbone("test_resnet", pretrained=False, seed=seed) for seed in (1, 1, 2))
    assert torch.equal(first_weights(one), first_weights(same))
    assert not torch.equal(first_weights(one), first_weights(other))
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("name", ["test_resnet", "test_efficientnet", "test_convnext", "test_vit"])
def test_every_head_is_drawn_alike(name):
    weight = load_backbone(name, pretrained=False, outputs=6, size=32).get_classifier().weight
    assert 0.9 < weight.abs().max() * weight.shape[1] ** 0.5 <= 1


def test_the_weights_are_named_with_their_data():
    assert weights_of("resnet50", True, 1) == "resnet50.a1_in1k"
    assert "in21k" in weights_of("tf_efficientnetv2_s", True, 1)
    assert weights_of("resnet50.tv_in1k", True, 1) == "resnet50.tv_in1k"
    assert weights_of("resnet50", False, 1) == "random (seed 1)"


def test_a_network_of_fixed_input_size_takes_the_size_asked_for():
    network = load_backbone("test_vit", pretrained=False, outputs=6, size=64)
    assert network(to_input(np.zeros((2, 64, 64), np.uint8), network, Device("cpu"))).shape == (2, 6)


def test_input_is_scaled_as_the_network_was_pretrained():
    network = load_backbone("resnet10t", pretrained=False)
    batch = to_input(np.full((1, 4, 4), 255, np.uint8), network, Device("cpu"))
    assert batch[0, :, 0, 0].tolist() == pytest.approx(
        [0.515 / 0.229, 0.544 / 0.224, 0.594 / 0.225], abs=1e-5
    )


@pytest.mark.slow
def test_dinov2_on_timm_equals_the_transformers_model():
    transformers = pytest.importorskip("transformers")
    try:
        ours = load_backbone("facebook/dinov2-small", size=518).eval()
    except DataError as error:
        pytest.skip(f"needs a model download: {error}")
    theirs = transformers.AutoModel.from_pretrained("facebook/dinov2-small").eval()
    batch = torch.randn(1, 3, 518, 518, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        assert torch.allclose(ours(batch), theirs(batch).pooler_output, atol=1e-3)
