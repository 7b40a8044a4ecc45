"""Python imports this module at start-up: `warmjit run` puts this folder first on PYTHONPATH.

The module must be harmless in any Python, however old, and with or without the shim.
"""

import os
import sys

if sys.version_info >= (3, 9) and os.environ.get("_WARMJIT_PLUGINS") == "1":
    import warmjit_imports

    warmjit_imports.watch()

# This module hides any other sitecustomize on the path. Import that other module too, and leave
# that module in sys.modules.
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
