from torch.utils.ffi import _wrap_function

from ._legacy import ffi as _ffi
from ._legacy import lib as _lib

for _name in dir(_lib):
    globals()[_name] = _wrap_function(getattr(_lib, _name), _ffi)
