"""`run --mend` puts this folder first on the path, so every Python that the command starts runs this file.

It must load on Python 2.7 too.
"""

import os
import sys

_own = sys.modules.pop(__name__)
if sys.version_info[:2] >= (3, 8):
    __import__("cudamend_watcher").start()
_folder = os.path.dirname(os.path.abspath(__file__))
sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]
try:
    # The one that this file hides.
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _own
