"""Selects what the ONNX plug-in needs for some models, and builds it with only that."""

from .build import BuildError, build_minimal
from .selection import select

__all__ = ["BuildError", "build_minimal", "select"]
