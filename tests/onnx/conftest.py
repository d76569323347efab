"""Lets the tests import their shared helpers, and the plug-in's build tools."""

import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path += [str(HERE), str(HERE.parents[1] / "core" / "onnx" / "tools")]
