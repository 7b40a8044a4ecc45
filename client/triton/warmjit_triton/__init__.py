"""A cache manager for Triton, with which all ranks and nodes compile each kernel only once.

`warmjit run` puts this package on PYTHONPATH, and warmjit_frameworks.py selects CacheManager. The
package reaches the daemon through the shim, so nothing has to be installed in this Python.

Triton compiles in two parts. The front end turns a Python function into IR, and always runs. Then a
series of stages lowers the IR to a cubin or an hsaco. The outputs of all the stages are called a
lowering here, and are what warmjit caches.

    manager         the class that Triton calls, and the files in Triton's cache directory
    pipeline        checks that Triton's release and stages are known to warmjit
    patches         detects changes that the program has made to Triton's code and values
    inputs          collects what the stages depend on, and makes the cache key
    files           hashes the tools and libraries among the inputs
    setting_writes  detects another thread's change to a setting during a compile
    lowering        runs the stages, and converts a lowering to and from files
    sharing         gets a lowering from the daemon, or produces a lowering for the daemon
    shim            calls into client/shim/triton.c
"""

from triton.runtime.cache import FileCacheManager

from . import pipeline, setting_writes, shim
from .manager import SharedManager

CacheManager = FileCacheManager
if shim.is_loaded() and pipeline.is_known_release():
    CacheManager = SharedManager
    setting_writes.start_counting()
