"""Reads a standalone package's pickle. With a path, it writes the pickle there."""

import pickle
import sys
from pathlib import Path

from acme import drawing
from acme.drawing import ferrule

if len(sys.argv) > 1:
    kept = drawing.Series([1, 2]), drawing.Style(width=3), ferrule.asarray([1.5])
    Path(sys.argv[1]).write_bytes(pickle.dumps(kept, protocol=4))
else:
    series, style, array = pickle.loads(Path("standalone-pickle.bin").read_bytes())
    assert series == drawing.Series([1, 2])
    assert drawing.inverted(style).width == 3
    assert isinstance(array, ferrule.NDArray) and array.tolist() == [1.5]
    assert ferrule.deserialize(Path("instance.bin").read_bytes()) == series
    assert "ferrule" not in sys.modules
    print("passed")
