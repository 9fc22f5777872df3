"""The releases at which Python code came to mean something else.

Those of PyTorch were found by running the code on the releases around them. A day is the first of its month.
"""

from datetime import date
from typing import NamedTuple

from cudamend.versions import Version

TORCH_RELEASES: dict[Version, date] = {
    (0, 2): date(2017, 8, 1),
    (0, 3): date(2017, 12, 1),
    (0, 4): date(2018, 4, 1),
    (1, 0): date(2018, 12, 1),
    (1, 1): date(2019, 5, 1),
    (1, 2): date(2019, 8, 1),
    (1, 3): date(2019, 10, 1),
    (1, 4): date(2020, 1, 1),
    (1, 5): date(2020, 4, 1),
    (1, 6): date(2020, 7, 1),
    (1, 7): date(2020, 10, 1),
    (1, 8): date(2021, 3, 1),
    (1, 9): date(2021, 6, 1),
    (1, 10): date(2021, 10, 1),
    (1, 11): date(2022, 3, 1),
    (1, 12): date(2022, 6, 1),
    (1, 13): date(2022, 10, 1),
    (2, 0): date(2023, 3, 1),
    (2, 1): date(2023, 10, 1),
    (2, 2): date(2024, 1, 1),
    (2, 3): date(2024, 4, 1),
    (2, 4): date(2024, 7, 1),
    (2, 5): date(2024, 10, 1),
    (2, 6): date(2025, 1, 1),
    (2, 7): date(2025, 4, 1),
    (2, 8): date(2025, 8, 1),
    (2, 9): date(2025, 10, 1),
}


class Change(NamedTuple):
    library: str
    release: Version
    date: date


def _torch(*release: int) -> Change:
    return Change("torch", release, TORCH_RELEASES[release])


UPSAMPLE_CORNERS = _torch(0, 4)
BOOL_MASKS = _torch(1, 2)
TYPE_PROMOTION = _torch(1, 3)
# Later releases say 1.3 in their warning, but 1.3.1 still aligned the corners.
GRID_CORNERS = _torch(1, 4)
EXACT_SCALE = _torch(1, 6)
TRUE_DIVISION = _torch(1, 6)
INTEGER_FILL = _torch(1, 6)
CLAMP_PROMOTION = _torch(1, 12)
FLOOR_DIVISION = _torch(1, 13)
TORCH_2 = _torch(2, 0)
GRADIENTS_TO_NONE = _torch(2, 0)
WEIGHTS_ONLY = _torch(2, 6)
DYNAMO_EXPORT = _torch(2, 9)
BICUBIC_RESIZE = Change("pillow", (7, 0), date(2020, 1, 1))
MODE_SHAPE = Change("scipy", (1, 11), date(2023, 6, 1))
# Floats had stopped counting as indices long before, but Python 2's division hid many of them.
STRICT_INDICES = Change("numpy", (1, 23), date(2022, 6, 1))
NO_RAGGED_ARRAYS = Change("numpy", (1, 24), date(2022, 12, 1))
WEAK_SCALARS = Change("numpy", (2, 0), date(2024, 6, 1))
PYTHON_3 = Change("python", (3, 0), date(2008, 12, 1))
