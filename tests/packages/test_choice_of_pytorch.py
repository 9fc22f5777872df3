import pytest

from cudamend.errors import NoFitError
from cudamend.facts.gpus import Arch
from cudamend.machine.survey import Machine
from cudamend.planning.torch_choice import torch_for
from cudamend.settings import Settings


@pytest.mark.parametrize(
    ("driver", "arch", "settings", "releases", "cuda"),
    [
        (None, 75, {}, ">=1.13", (13, 0)),
        ((580, 65), 120, {}, ">=2.8", (13, 0)),
        ((550, 54), 86, {}, ">=1.13,<2.11", (12, 8)),
        ((580, 65), 70, {}, ">=1.13,<2.11", (12, 8)),
        ((580, 65), 61, {}, ">=1.13,<2.8", (12, 6)),
        ((470, 42), 75, {}, ">=1.13,<2.1", (11, 7)),
        (None, 86, {"cuda": (12, 9)}, ">=2.1,<2.11", (12, 8)),
        (None, 86, {"torch": (2, 5)}, "==2.5.*", (12, 4)),
        (None, 86, {"torch": (2, 16)}, "==2.16.*", (13, 0)),
    ],
)
def test_the_newest_that_fits(driver, arch, settings, releases, cuda):
    build = torch_for(Machine(driver=driver), [Arch(arch)], Settings(**settings))
    assert (build.releases, build.cuda) == (releases, cuda)


@pytest.mark.parametrize(
    ("machine", "arch", "message"),
    [
        (Machine(driver=(470, 42)), 90, "sm_90 on driver 470.42"),
        (Machine(is_jetson=True), 87, "only on x86-64"),
    ],
)
def test_says_where_none_does(machine, arch, message):
    with pytest.raises(NoFitError, match=message):
        torch_for(machine, [Arch(arch)], Settings())
