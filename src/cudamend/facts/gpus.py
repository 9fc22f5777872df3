"""GPU architectures, and the names that people know them by.

Source: NVIDIA's list of CUDA GPUs and their compute capabilities.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cudamend.errors import CudamendError


class Arch(NamedTuple):
    """A compute capability as nvcc spells it: 86, 120, or 90 with the suffix `a`."""

    number: int
    suffix: str = ""

    def __str__(self) -> str:
        return f"{self.number}{self.suffix}"

    @property
    def dotted(self) -> str:
        return f"{self.number // 10}.{self.number % 10}{self.suffix}"

    def runs_on(self, gpu: "Arch") -> bool:
        """Whether machine code for this architecture runs on `gpu`."""
        if self.suffix == "a" or gpu.number in JETSON_ARCHS:
            return self.number == gpu.number
        return self.number // 10 == gpu.number // 10 and self.number <= gpu.number


# The oldest architecture of CUDA 13. With its PTX, it runs on every later GPU too.
DEFAULT_ARCH = Arch(75)

JETSON_ARCHS = frozenset({32, 53, 62, 72, 87, 110})

# Every architecture that any nvcc has known, with a pattern for its product names.
_PRODUCTS = {
    10: "", 11: "", 12: "", 13: "",
    20: r"fermi|[cm]20[57][05]|m2090|gtx(4[678]|5[78])0",
    21: r"gtx(460|5[56]0)(ti)?",
    30: r"k10|gtx(6[5-9]|7[67])0(ti)?",
    32: r"tk1",
    35: r"kepler|k[24]0[cmx]?|gtx780(ti)?|(gtx)?titan(black|z)?",
    37: r"k80",
    50: r"(gtx)?(750(ti)?|8[456]0m|9[3-6]0mx?)|mx1[13]0|m10",
    52: r"maxwell|(gtx)?9[5-8]0(ti|m)?|m(4|6|40|60|[2456]000)|(gtx)?titanx",
    53: r"nano|tx1",
    60: r"g?p100",
    61: r"pascal|(gtx?)?10[35-8]0(ti)?|p(4|40|[12456]000)|titanxp|titanxpascal|mx[123]50",
    62: r"tx2(nx|i)?",
    70: r"volta|g?v100s?|titanv",
    72: r"(agx)?xavier(nx|agx)?",
    75: r"turing|(rtx)?20[678]0|(gtx)?16[356]0|t(4|400|600|1000)|titanrtx|rtx[4568]000|mx[45]50",
    80: r"a(100|800|30)",
    86: r"ampere|(rtx)?(30[5-9]0|2050)|a(2|10g?|16|40)|(rtx)?a([12456]000|[45]500)",
    87: r"(agx)?orin(nano|nx|agx)?",
    88: "",
    89: r"ada|(ada)?lovelace|(rtx)?40[5-9]0d?|l(4|20|40s?)|rtx\d{4}ada(generation)?",
    90: r"hopper|g?h[128]00|h20",
    100: r"g?b[12]00",
    101: "",
    103: r"g?b300",
    107: "",
    110: r"(agx)?thor",
    120: r"blackwell|(rtx)?50[5-9]0d?|rtxpro\d{4}(blackwell)?",
    121: r"gb10|(dgx)?spark",
}  # fmt: skip
KNOWN_ARCHS = frozenset(_PRODUCTS)
# A generation's name stands for these chips too, which cannot run the code of the one above.
_OTHER_CHIPS = {"maxwell": 50, "pascal": 60, "ampere": 80, "blackwell": 100}
_FIRST_ARCH_WITH_SUFFIX = {"": 0, "a": 90, "f": 100}

_BRAND = r"(?:nvidia|geforce|tesla|quadro|jetson)*"
_VARIANT = (
    r"(?:ti|super|laptop|gpu|mobile|(?:with)?maxq(?:design)?|pcie|sxm\d?|nvl|hbm\de?|\d{1,3}gb"
    r"|developerkit|(?:server|workstation)edition)*"
)


def parse_arch(text: str) -> Arch:
    """Reads `86`, `8.6`, `sm_86`, `90a` or a product name such as `RTX 3090`."""
    squeezed = re.sub(r"[\s_.()-]", "", text.lower())
    number = re.fullmatch(r"(?:sm|compute)?([0-9]{2,3})([af]?)(?:\+ptx|real|virtual)?", squeezed)
    if number and int(number[1]) in KNOWN_ARCHS:
        arch = Arch(int(number[1]), number[2])
        if arch.number < (first := _FIRST_ARCH_WITH_SUFFIX[arch.suffix]):
            raise CudamendError(
                f"there is no sm_{arch}: the suffix {arch.suffix} begins with sm_{first}",
                f"Write {arch.number}.",
            )
        return arch
    for capability, names in _PRODUCTS.items():
        if names and re.fullmatch(f"{_BRAND}(?:{names}){_VARIANT}", squeezed):
            return Arch(capability)
    raise CudamendError(
        f"unknown GPU architecture {text.strip()!r}",
        "Give a compute capability (86, 8.6, sm_86) or a GPU name (rtx3090, h100, tx2).",
    )


def parse_archs(text: str) -> tuple[Arch, ...]:
    """Reads a list that commas, semicolons or (between numbers) spaces separate."""
    numbers_only = re.fullmatch(r"(?:(?:sm_)?[\d.]+[af]?(?:\+PTX)?(?:\s+|$))+", text.strip())
    names = text.split() if numbers_only else [name for name in re.split("[,;，]", text) if name.strip()]
    generations = [name.lower().removeprefix("nvidia").strip() for name in map(str.strip, names)]
    others = {Arch(_OTHER_CHIPS[name]) for name in generations if name in _OTHER_CHIPS}
    return tuple(sorted({parse_arch(name) for name in names or [text]} | others))


def gencode_flags(archs: Iterable[Arch]) -> list[str]:
    """nvcc flags for machine code on each architecture, and PTX of the newest for later GPUs."""
    *older, newest = sorted(archs)
    flags = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in (*older, newest)]
    return [*flags, f"-gencode=arch=compute_{newest},code=compute_{newest}"]
