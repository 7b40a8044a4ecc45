"""A cache manager for Triton, by which ranks and nodes compile each kernel once.

`warmjit run` names CacheManager in TRITON_CACHE_MANAGER, and puts this package on PYTHONPATH. The
package reaches the daemon through the shim, so nothing has to be installed in this Python.

    manager         what Triton calls, and the files in Triton's directory
    pipeline        whether Triton's stages are the ones that warmjit knows
    patches         what the program has changed of the code and values that those stages use
    inputs          what those stages depend on, from which the key is made
    files           the digests of the tools and libraries among those inputs
    setting_writes  whether another thread has changed a setting during a compile
    lowering        running the stages, and what they produce
    sharing         getting a lowering from the daemon, or making it for the daemon
    shim            the calls into client/shim/triton.c
"""

from triton.runtime.cache import FileCacheManager

from . import pipeline, setting_writes, shim
from .manager import SharedManager

CacheManager = FileCacheManager
if shim.is_loaded() and pipeline.is_known_release():
    CacheManager = SharedManager
    setting_writes.start_counting()
