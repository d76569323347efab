"""Runs the kernel on torch's tensors, in torch's current stream."""

import sys

import ferrule
import torch

saxpy = ferrule.load(sys.argv[1]).saxpy
with torch.cuda.stream(torch.cuda.Stream()):
    x = torch.arange(4.0, device="cuda")
    y = torch.ones(4, device="cuda")
    saxpy(2.0, x, y)
    print(y.tolist())  # [1.0, 3.0, 5.0, 7.0]
