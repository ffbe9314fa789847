"""The choice of a device, with torch's answers about the hardware made up. No GPU runs here."""

import pytest
import torch

from curate.errors import UsageError
from curate.models.devices import choose_device, running_on


@pytest.fixture
def hardware(monkeypatch):
    def pretend(gpus=(), mps=False, built=True):
        answers = {
            "is_available": lambda: bool(gpus),
            "device_count": lambda: len(gpus),
            "get_device_capability": lambda name: gpus[int(name.partition(":")[2] or 0)],
            "get_device_name": lambda name: "Old card",
            "get_arch_list": lambda: ["sm_75", "sm_90a", "compute_120"],
        }
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, answer)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)

    return pretend


@pytest.mark.parametrize(
    ("gpus", "mps", "asked", "expected"),
    [
        ([(9, 0)], True, "auto", "cuda (bf16)"),
        ([(9, 0), (7, 5)], False, "cuda:1", "cuda:1 (fp32)"),
        ([], True, "auto", "mps (fp32)"),
        ([(6, 1)], False, "auto", "cpu"),
        ([(9, 0)], False, "cpu", "cpu"),
    ],
)
def test_the_fastest_usable_device_is_chosen_unless_another_is_asked_for(
    hardware, gpus, mps, asked, expected
):
    hardware(gpus, mps)
    with running_on(asked):
        assert str(choose_device()).startswith(expected)


@pytest.mark.parametrize(
    ("machine", "asked", "words"),
    [
        ({"built": False}, "cuda", "built without CUDA"),
        ({}, "cuda", "finds no NVIDIA GPU"),
        ({"gpus": [(9, 0)]}, "cuda:1", "numbered from 0 to 0"),
        (
            {"gpus": [(6, 1)]},
            "cuda",
            "Old card has compute capability 6.1, and this build of PyTorch needs 7.5",
        ),
        ({}, "mps", "no Mac"),
        ({}, "gpu", "must be auto, cpu"),
    ],
)
def test_a_device_that_cannot_be_used_is_refused_with_the_true_cause(hardware, machine, asked, words):
    hardware(**machine)
    with pytest.raises(UsageError, match=words), running_on(asked):
        pass
