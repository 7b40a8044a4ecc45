"""Builds and loads a PyTorch extension in a new process, and prints the nanoseconds that took.

PyTorch's own cache, in the working directory, is emptied first. No GPU is needed.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from torch.utils import cpp_extension

CUDA = """
template <class T>
__global__ void scale_kernel(T *values) { values[threadIdx.x] *= 2; }
torch::Tensor scale(torch::Tensor input) {
    auto output = input.clone();
    AT_DISPATCH_FLOATING_TYPES(output.scalar_type(), "scale", [&] {
        scale_kernel<<<1, output.numel()>>>(output.data_ptr<scalar_t>());
    });
    return output;
}
"""

extensions = Path("torch-extensions").resolve()
shutil.rmtree(extensions, ignore_errors=True)
os.environ |= {
    "TORCH_EXTENSIONS_DIR": str(extensions),
    "TORCH_CUDA_ARCH_LIST": "9.0",
    "TORCH_NO_COMPILER_WRAPPER": "1",  # or PyTorch uses any ccache that is installed
    "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",  # for ninja
}
began = time.monotonic_ns()
module = cpp_extension.load_inline(
    "scale", "torch::Tensor scale(torch::Tensor);", CUDA, functions=["scale"]
)
took = time.monotonic_ns() - began
assert callable(module.scale)
print(took)
