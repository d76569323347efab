"""NumPy's basic indexing and broadcasting, as arithmetic on shapes and strides."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


def integer(value: Any, what: str) -> int:
    """A value as an integer of 64 bits."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{what} must be an integer, not {type(value).__name__}")
    result: int = value.__index__()
    if not -(2**63) <= result < 2**63:
        raise OverflowError(f"{what} is out of range: it needs more than 64 bits")
    return result


def integers(values: Sequence[Any], what: str) -> list[int]:
    """The integers in `f(2, 3)` or `f((2, 3))`."""
    if len(values) == 1 and isinstance(values[0], tuple | list):
        values = values[0]
    return [integer(value, what) for value in values]


def selects_element(key: tuple[object, ...], rank: int) -> bool:
    """Whether a key is one position for each axis, which gives an element and not a view."""
    return len(key) == rank and not any(
        item is None or item is ... or isinstance(item, slice) for item in key
    )


def position(item: Any, axis: int, extent: int) -> int:
    """An index along an axis, counted from its start."""
    if isinstance(item, bool) or not hasattr(item, "__index__"):
        raise TypeError(
            f"an index must be an integer, a slice, None or ..., not {type(item).__name__}"
        )
    index: int = item.__index__()
    if not -extent <= index < extent:
        raise IndexError(f"index {index} is out of range for axis {axis} of extent {extent}")
    return index % extent


def select(
    shape: Sequence[int], strides: Sequence[int], key: tuple[object, ...]
) -> tuple[list[int], list[int], int]:
    """The shape, strides and offset of the view that a key selects."""
    ellipses = sum(item is ... for item in key)
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    used = sum(item is not None for item in key) - ellipses
    if used > len(shape):
        raise IndexError(f"{used} indices are too many for an array of rank {len(shape)}")

    new_shape: list[int] = []
    new_strides: list[int] = []
    offset = axis = 0
    for item in key if ellipses else (*key, ...):
        if item is None:
            new_shape.append(1)
            new_strides.append(1)
        elif item is ...:
            end = axis + len(shape) - used
            new_shape += shape[axis:end]
            new_strides += strides[axis:end]
            axis = end
        elif isinstance(item, slice):
            chosen = range(*item.indices(shape[axis]))
            new_shape.append(len(chosen))
            # A step that is never taken may be too large for a stride.
            new_strides.append(strides[axis] * (chosen.step if len(chosen) > 1 else 1))
            offset += chosen.start * strides[axis]
            axis += 1
        else:
            offset += position(item, axis, shape[axis]) * strides[axis]
            axis += 1
    return new_shape, new_strides, offset if all(new_shape) else 0


def broadcast(shape: Sequence[int], strides: Sequence[int], target: Sequence[int]) -> list[int]:
    """The strides that repeat an array to fill the shape `target`."""
    missing = len(target) - len(shape)
    if missing < 0 or any(a not in (1, b) for a, b in zip(shape, target[missing:], strict=True)):
        raise ValueError(f"cannot broadcast the shape {tuple(shape)} to {tuple(target)}")
    return [0] * missing + [s if n != 1 else 0 for n, s in zip(shape, strides, strict=True)]
