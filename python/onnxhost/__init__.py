"""Runs pipelines of graph passes on ONNX models, by calling the onnxhost binary."""

from onnxhost._files import executable, include_dir
from onnxhost._host import HostError, Report, run
from onnxhost._memory import transform

__all__ = ["HostError", "Report", "executable", "include_dir", "run", "transform"]
