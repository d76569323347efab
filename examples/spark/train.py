"""Writes digits.onnx, and a table of handwritten digits to score in the folder `images`."""

from pathlib import Path

import ink
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from skl2onnx import to_onnx
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

images, digits = load_digits(return_X_y=True)
images = images.astype(np.float32)

# Training and scoring share one implementation of the features.
features = ink.normalize(images[:1000]).numpy()
classifier = LogisticRegression(C=100, max_iter=1000).fit(features, digits[:1000])
model = to_onnx(classifier, features, options={"zipmap": False})
Path("digits.onnx").write_bytes(model.SerializeToString())

Path("images").mkdir(exist_ok=True)
for part, ids in enumerate(np.array_split(np.arange(len(images)), 6)):
    table = pa.table({"id": ids, "pixels": list(images[ids])})
    pq.write_table(table, f"images/{part}.parquet", compression="zstd")
