"""Where networks run. Importing this does not import torch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from curate.errors import UsageError
from curate.progress import remark

if TYPE_CHECKING:
    import torch

# The `--device` of each command under way. Loaded networks belong to the process, so this does too.
_asked = ["auto"]
_explained: set[str] = set()


@dataclass(frozen=True)
class Device:
    """A device as torch names it, and the precision to run in."""

    name: str
    bf16: bool = False

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    def place(self, item: Any) -> Any:
        """Move a network or a batch of images here, in the memory layout that convolutions are fastest in."""
        import torch

        return item.to(
            self.name, memory_format=torch.contiguous_format if self.name == "mps" else torch.channels_last
        )

    def send(self, array: np.ndarray) -> "torch.Tensor":
        """From pinned memory, a copy to a GPU runs while the next batch is being read."""
        import torch

        tensor = torch.from_numpy(array)
        return (
            tensor.pin_memory().to(self.name, non_blocking=True)
            if self.kind == "cuda"
            else tensor.to(self.name)
        )

    def autocast(self) -> "torch.autocast":
        import torch

        return torch.autocast(self.kind, dtype=torch.bfloat16, enabled=self.bf16)

    @property
    def precision(self) -> str:
        return "bf16" if self.bf16 else "fp32"

    def __str__(self) -> str:
        return f"{self.name} ({self.precision})"


@contextmanager
def running_on(device: str, ray: str | None = None) -> Iterator[None]:
    """Within this, `choose_device` gives `device`. One that cannot be used is refused before any work."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,3})?", device):
        raise UsageError(f"--device must be auto, cpu, cuda, cuda:N or mps; got {device!r}.")
    if ray is not None and device != "auto":
        raise UsageError(
            "On a Ray cluster each task takes the device that it is given, so leave out --device."
        )
    if device not in ("auto", "cpu") and (fault := _fault(device)):
        raise UsageError(f"--device {device} cannot be used: {fault} Or give --device cpu.")
    _asked.append(device)
    try:
        yield
    finally:
        _asked.pop()


def choose_device(bf16: bool | None = None) -> Device:
    """By default CUDA, else MPS, else the CPU; in bf16 where it is native, since emulating it is slow."""
    import torch

    name = _asked[-1]
    if name == "auto":
        name = next((each for each in ("cuda", "mps") if not _fault(each)), "cpu")
        if name != "cuda" and torch.cuda.device_count() and (fault := _fault("cuda")) not in _explained:
            _explained.add(fault)
            remark(f"The GPU is not used: {fault}")
    if bf16 is None and name.startswith("cuda"):
        bf16 = torch.cuda.get_device_capability(name)[0] >= 8
    return Device(name, name == "cpu" and cpu_has_bf16() if bf16 is None else bf16)


def cpu_has_bf16() -> bool:
    import torch

    return torch.cpu._is_avx512_bf16_supported()


def _fault(name: str) -> str:
    """Why a GPU cannot be used, with the remedy; or nothing if it can."""
    import torch

    if name == "mps":
        return "" if torch.backends.mps.is_available() else "this is no Mac with a GPU that PyTorch supports."
    if not torch.backends.cuda.is_built():
        return f"PyTorch {torch.__version__} was built without CUDA. Install a build that has it."
    if not torch.cuda.is_available():
        return f"PyTorch finds no NVIDIA GPU with a driver for CUDA {torch.version.cuda}. Check `nvidia-smi`."
    if int(name.partition(":")[2] or 0) >= (count := torch.cuda.device_count()):
        return f"the GPUs here are numbered from 0 to {count - 1}."
    major, minor = torch.cuda.get_device_capability(name)
    oldest = min((int(re.sub(r"\D", "", each)) for each in torch.cuda.get_arch_list()), default=0)
    if 10 * major + minor < oldest:
        return (
            f"{torch.cuda.get_device_name(name)} has compute capability {major}.{minor}, and this build of "
            f"PyTorch needs {oldest / 10}. Install one that was built for an earlier CUDA."
        )
    return ""
