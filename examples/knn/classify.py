"""Classifies the digits in a folder of .npy files, and prints the accuracy."""

import sys

import ferrule
import knn

points, labels, queries, expected = (
    ferrule.NDArray.load(f"{sys.argv[1]}/{name}.npy")
    for name in ("points", "labels", "queries", "expected")
)
found = knn.classify(points, labels, queries, k=3)
right = sum(found[i] == expected[i] for i in range(len(found)))
print(f"{right / len(found):.6f}")
