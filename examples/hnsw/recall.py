"""Builds, saves and loads an index, and checks its recall against brute force."""

import sys

import hnsw
import numpy as np

COUNT, QUERIES, DIM, K = 2000, 50, 16, 10

random = np.random.default_rng(0)
vectors = random.random((COUNT, DIM), np.float32)
queries = random.random((QUERIES, DIM), np.float32)
ids = np.arange(COUNT)


def check(name: str, found: hnsw.Neighbors, allowed: np.ndarray) -> None:
    distances = ((queries[:, None] - vectors[allowed]) ** 2).sum(axis=2)
    nearest = allowed[distances.argsort()[:, :K]]
    recall = (nearest[:, :, None] == found.ids[:, None]).any(axis=2).mean()
    print(f"{name}: recall {recall:.3f}")
    if recall < 0.95:
        sys.exit("That is too low.")


with hnsw.Index(hnsw.L2Space(DIM)) as index:
    index.add(vectors, ids)
    index.save("python.hnsw")

with hnsw.Index.load("python.hnsw", hnsw.L2Space(DIM)) as index:
    check("all", index.search(queries, K), ids)
    check("even", index.search(queries, K, filter=lambda id: id % 2 == 0), ids[::2])
