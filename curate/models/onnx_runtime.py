"""ONNX Runtime, which would report to its maker as it starts. Import it from here."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

__all__ = ["onnxruntime"]
