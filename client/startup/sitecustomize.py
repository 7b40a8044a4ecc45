"""Python imports this module as it starts, since `warmjit run` puts it first on PYTHONPATH.

It must do no harm in any Python, however old, and with or without the shim.
"""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    import warmjit_cupy

    warmjit_cupy.adjust_when_imported()

# Import the sitecustomize that this one hides, if there is one, and leave it in this one's place.
_this_module = sys.modules.pop("sitecustomize")
_directory = os.path.dirname(os.path.abspath(__file__))
_position = [os.path.abspath(entry) for entry in sys.path].index(_directory)
_entry = sys.path.pop(_position)
try:
    __import__("sitecustomize")
except ImportError as error:
    if "sitecustomize" not in str(error).replace("'", " ").split()[-1:]:
        raise
finally:
    sys.path.insert(_position, _entry)
    sys.modules.setdefault("sitecustomize", _this_module)
