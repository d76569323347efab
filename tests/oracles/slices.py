"""Prints random chains of views and NumPy's answer to each, for the bindings' property tests.

A line has four fields, separated by `|`:

    2,3|slice 1: ::-1;transpose 1 0|3,1|5,4,3

1. The shape of the source, which holds 0, 1, 2... in row-major order. It is empty for rank 0.
2. The steps, separated by `;`. Each is a verb and its operands, separated by spaces:
   - `slice`, with indices as Python writes them: `2`, `-1`, `1:`, `::-2`, `...` and `None`.
     With `--picks` there is also `[2,0,2]`, which picks those positions along one axis.
   - `transpose`, with the order of the axes.
   - `reshape`, with the extents, of which one may be -1.
3. The shape of the result, or how the last step fails: `IndexError` for a position outside its
   axis or too many indices, `ValueError` for a reshape that would need a copy.
4. The result's elements in row-major order.
"""

import argparse
import math
import random
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]
FAR = 2**31 - 1


def joined(values: Iterable[object], separator: str = ",") -> str:
    """The values as text."""
    return separator.join(str(value) for value in values)


def random_index(rng: random.Random, extent: int, picks: bool) -> str:
    """One index for an axis. Bounds often lie outside it, and positions now and then."""
    roll = rng.random()
    if roll < 0.01:
        return str(rng.choice([extent, -extent - 1]))
    if roll < 0.15 and extent:
        return str(rng.randrange(-extent, extent))
    if roll < 0.3 and extent and picks:
        return f"[{joined(rng.randrange(-extent, extent) for _ in range(rng.randint(1, 4)))}]"
    if roll < 0.45:
        return ":"
    step = rng.choice([1, 1, 1, 1, -1, -1, -1, 2, 2, -2, 3, -3, FAR, -FAR])
    bounds = [rng.choice([*range(-extent - 2, extent + 3), FAR, -FAR]) for _ in range(2)]
    if rng.random() < 0.9:  # Most pairs in the other order select nothing.
        bounds.sort(key=lambda bound: bound + extent * (bound < 0), reverse=step < 0)
    start, stop = ("" if rng.random() < 0.5 else bound for bound in bounds)
    return f"{start}:{stop}" if step == 1 else f"{start}:{stop}:{step}"


def random_step(rng: random.Random, shape: tuple[int, ...], picks: bool) -> list[str]:
    """A verb and its operands, for an array of this shape."""
    rank, size, roll = len(shape), math.prod(shape), rng.random()
    if roll < 0.15:
        return ["transpose", *map(str, rng.sample(range(rank), rank))]
    if roll < 0.3 and size and not picks:
        extents = []
        for _ in range(rng.randint(0, 3)):
            extents.append(rng.choice([n for n in range(1, size + 1) if size % n == 0]))
            size //= extents[-1]
        extents.insert(rng.randint(0, len(extents)), rng.choice([size, -1]))
        return ["reshape", *map(str, extents)]
    indices = [random_index(rng, extent, picks) for extent in shape]
    first = rng.randint(0, rank)
    if roll < 0.31:
        indices.append("0")
    elif roll < 0.5:
        indices[first : rng.randint(first, rank)] = ["..."]
    elif roll < 0.65:
        del indices[first:]
    while rng.random() < 0.15:
        indices.insert(rng.randint(0, len(indices)), "None")
    return ["slice", *indices]


def sliced(array: Array, words: list[str]) -> Array:
    """NumPy's view for these indices. Each pick acts on its own axis, as `take` does."""
    key: list[object] = []
    picked = {}
    for place, word in enumerate(words):
        if word.startswith("["):
            picked[place] = [int(position) for position in word[1:-1].split(",")]
            key.append(slice(None))
        elif ":" in word:
            key.append(slice(*(int(part) if part else None for part in word.split(":"))))
        else:
            key.append(... if word == "..." else None if word == "None" else int(word))
    if ... not in key:
        key.append(...)  # Keeps a result of rank 0 an array.
    view: Array = array[tuple(key)]  # type: ignore[call-overload]
    for place, positions in picked.items():
        if ... in key[:place]:
            axis = -sum(not isinstance(index, int) for index in key[place:])
        else:
            axis = sum(not isinstance(index, int) for index in key[:place])
        view = view.take(positions, axis)
    return view


def applied(array: Array, verb: str, operands: list[str]) -> Array:
    """The view that one step gives."""
    if verb == "slice":
        return sliced(array, operands)
    numbers = [int(operand) for operand in operands]
    if verb == "transpose":
        return array.transpose(numbers)
    reshaped = array.reshape(numbers)
    if not np.may_share_memory(reshaped, array):
        raise ValueError("the reshape needs a copy")
    return reshaped


def random_case(rng: random.Random, picks: bool) -> str:
    """One line of output."""
    shape = [0 if rng.random() < 0.02 else rng.randint(1, 6) for _ in range(rng.randint(0, 4))]
    array = np.arange(math.prod(shape), dtype=np.int64).reshape(shape)
    picks = picks and rng.random() < 0.5  # NumPy's picks are copies, which always reshape.
    steps = []
    try:
        for _ in range(rng.randint(1, 4)):
            verb, *operands = random_step(rng, array.shape, picks)
            steps.append(joined([verb, *operands], " "))
            array = applied(array, verb, operands)
        answer = f"{joined(array.shape)}|{joined(array.flat)}"
    except (IndexError, ValueError) as error:
        answer = f"{type(error).__name__}|"
    return f"{joined(shape)}|{joined(steps, ';')}|{answer}"


def main() -> None:
    """Prints the cases that the command line asks for."""
    parser = argparse.ArgumentParser(description="Prints chains of views and NumPy's answers.")
    parser.add_argument("seed", type=int)
    parser.add_argument("count", type=int)
    parser.add_argument("--picks", action="store_true", help="also pick lists of positions")
    arguments = parser.parse_args()
    rng = random.Random(arguments.seed)
    for _ in range(arguments.count):
        print(random_case(rng, arguments.picks))


if __name__ == "__main__":
    main()
