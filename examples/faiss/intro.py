"""Searches three kinds of index. With `import faiss` it runs on faiss's own package instead."""

import ferrule_faiss as faiss
import numpy as np

d, k, nlist = 32, 4, 25
random = np.random.default_rng(7)
xb = random.random((10_000, d)).astype("float32")
xq = random.random((500, d)).astype("float32")

print("flat")
index = faiss.IndexFlatL2(d)
print(index.is_trained)
index.add(xb)
print(index.ntotal)
D, I = index.search(xb[:3], k)  # noqa: E741
print(I)
print(D.round(2))
_, nearest = index.search(xq, k)
print(nearest[-3:])

print("inverted lists")
quantizer = faiss.IndexFlatL2(d)
index = faiss.IndexIVFFlat(quantizer, d, nlist, faiss.METRIC_L2)
print(index.is_trained)
index.train(xb)
print(index.is_trained, quantizer.ntotal)
index.add(xb)
index.nprobe = nlist  # with every list, it is exact
print(index.search(xq, k)[1][-3:])

print("inverted lists of 8-byte codes")
index = faiss.IndexIVFPQ(faiss.IndexFlatL2(d), d, nlist, 8, 8)
index.train(xb)
index.add(xb)
for index.nprobe in 1, 10:
    _, found = index.search(xq, k)
    print(f"nprobe {index.nprobe}: recall {(found == nearest[:, :1]).any(axis=1).mean():.2f}")
