"""Embeds each line of texts.txt, and saves the vectors."""

from pathlib import Path

from embed import embed

with Path("texts.txt").open(encoding="utf-8") as lines:
    vectors = embed([line.removesuffix("\n") for line in lines])
vectors.save("python.npy")
print(*vectors.shape)
