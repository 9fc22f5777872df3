"""The frameworks of a Python environment that extensions are built against."""

from dataclasses import dataclass
from pathlib import Path

from cudamend.versions import Version, dotted


@dataclass(frozen=True)
class Torch:
    version: Version
    cuda: Version | None
    """None for a build without CUDA."""
    home: Path

    def __str__(self) -> str:
        return f"PyTorch {dotted(self.version)}"

    def cuda_folders(self, name: str) -> list[Path]:
        """The `include` or `lib` folders of the NVIDIA wheels that came with this PyTorch."""
        own = f"cu{self.cuda[0]}" if self.cuda else ""
        folders = sorted((self.home.parent / "nvidia").glob(f"*/{name}"))
        return [one for one in folders if one.parent.name == own or not one.parent.name[2:].isdigit()]


@dataclass(frozen=True)
class TensorFlow:
    version: Version
    home: Path

    def __str__(self) -> str:
        return f"TensorFlow {dotted(self.version)}"
