"""Builds FlashInfer's cascade module, which runs nvcc."""

import os

os.environ |= {"FLASHINFER_WORKSPACE_BASE": os.getcwd(), "FLASHINFER_CUDA_ARCH_LIST": "9.0a"}
from digests import show_objects
from flashinfer.jit.cascade import gen_cascade_module

gen_cascade_module().build(verbose=False)
show_objects("*.cuda.o")
