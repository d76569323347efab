"""Makes an index from its description, filters a search, stores the index and awaits a search."""

import asyncio
import pickle

import ferrule_faiss as faiss
import numpy as np


class Odd(faiss.IDSelector):
    def is_member(self, id: int) -> bool:
        return id % 2 == 1


line = np.arange(1000, dtype=np.float32).reshape(-1, 1)
query = np.array([[41.9]], np.float32)

index = faiss.index_factory(1, "IVF4,Flat")
assert isinstance(index, faiss.IndexIVFFlat)
try:
    index.add(line)
except faiss.FaissException as error:
    print(error)
index.cp.niter = 5
index.train(line)
index.add(line)

_, odd = index.search(query, 3, params=faiss.SearchParametersIVF(sel=Odd(), nprobe=4))
print("odd:", *odd[0])

copy = pickle.loads(pickle.dumps(index))
_, nearest = asyncio.run(copy.search_async(query, 3))
print("nearest:", *nearest[0])
