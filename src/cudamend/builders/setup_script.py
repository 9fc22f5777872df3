"""What reading tells about a `setup.py`: whether it builds an extension, and how it expects to be run."""

import posixpath
import re

from cudamend.errors import CudamendError
from cudamend.rules.extensions import EXTENSION_WORDS
from cudamend.rules.python_source import bare_code
from cudamend.rules.torch.old_interfaces import ffi_use
from cudamend.tree.files import Kind
from cudamend.tree.index import SourceTree
from cudamend.tree.source import Source

_TORCH = re.compile(rf"\b(?:{'|'.join(EXTENSION_WORDS)})\b")
_SETUP_FOR_LINUX = re.compile(r"setup(?:[_-](?:linux|unix|gpu|cuda))?\.py")
_IN_PLACE = re.compile(
    r"setup\w*\.py\b[^\n|;&]*(?:\bdevelop\b|--inplace\b|\s-i\b)"
    r"""|\binstall\b[^\n|;&]*\s(?:-e|--editable)\s+["']?\.(?![\w./]*\w)"""
)
_INSTRUCTIONS = re.compile(r"(?:readme|install)[\w.-]*|makefile|.*\.(?:sh|bash)", re.I)
_VARIABLE = re.compile(r"""(?:getenv\s*\(|environ(?:\.get\s*\(|\s*\[))\s*["'](\w+)["']""")
_CUDA_SWITCH = re.compile(r"(?:\w+_)?(?:(?:FORCE|WITH|USE|ENABLE|BUILD)_(?:CUDA|GPU)|WITH_OPS)")


def uses_torch(source: Source) -> bool:
    return bool(_TORCH.search(bare_code(source)))


def builds_extension(source: Source) -> bool:
    """A script for a PyTorch extension, whatever its name, or a `setup.py` that calls nvcc itself."""
    if not re.search(r"(?<!def )\bsetup\s*\(", bare_code(source)):
        return False
    calls_nvcc = bool(_SETUP_FOR_LINUX.fullmatch(posixpath.basename(source.path))) and "nvcc" in source.code
    return calls_nvcc or (uses_torch(source) and "ext_modules" in source.code)


def extension_scripts(tree: SourceTree) -> list[str]:
    """Where a folder has a `setup.py` that qualifies, its other scripts are taken for variants."""
    candidates = tree.paths_with([*EXTENSION_WORDS, "nvcc"], Kind.PYTHON)
    found = [path for path in candidates if builds_extension(tree.source(path))]
    main = {path: posixpath.join(posixpath.dirname(path), "setup.py") for path in found}
    return [path for path in found if main[path] == path or main[path] not in found]


def ffi_scripts(tree: SourceTree) -> list[str]:
    paths = tree.paths_with(["create_extension"], Kind.PYTHON)
    return [path for path in paths if ffi_use(tree.source(path)) is not None]


def ffi_refusal(script: str) -> CudamendError:
    from cudamend.catalogue import problem

    message = f"{script} builds with torch.utils.ffi, which PyTorch 1.0 removed; no automatic port exists"
    return CudamendError(message, problem("torch-ffi").remedy)


def cuda_switches(source: Source) -> set[str]:
    """The environment variables with which the script lets its CUDA part be forced on."""
    return {"FORCE_CUDA", *filter(_CUDA_SWITCH.fullmatch, _VARIABLE.findall(source.code))}


def expects_in_place(source: Source) -> bool:
    """Whether the tree's instructions build the extension beside its source, or no wheel could be named."""
    tree, folder = source.tree, posixpath.dirname(source.path)
    if not _has_package_folders(source):
        return False
    is_named = re.search(r"""\bsetup\s*\((?:(?s:.*?)\bname["']?\s*[=:]|\s*\*\*)""", source.code)
    if not is_named and not any(
        (tree.root / folder / name).exists() for name in ("setup.cfg", "pyproject.toml")
    ):
        return True
    for place in dict.fromkeys([folder, ""]):
        for file in (tree.root / place).iterdir():
            if _INSTRUCTIONS.fullmatch(file.name) and file.is_file():
                text = file.read_text(encoding="latin-1")
                if _IN_PLACE.search(text) and (place == folder or posixpath.basename(folder) in text):
                    return True
    return False


def _has_package_folders(source: Source) -> bool:
    """setuptools copies `a.b` into the folder `a`, and fails where there is none."""
    folder = source.tree.root / posixpath.dirname(source.path)
    packages = re.findall(r"""Extension\s*\(\s*(?:name\s*=\s*)?["']([\w.]+)\.\w+["']""", source.code)
    return "package_dir" in source.code or all(
        (folder / name.replace(".", "/")).is_dir() for name in packages
    )


def linked_libraries(code: str) -> list[str]:
    lists = " ".join(re.findall(r"""\blibraries["'\]]*\s*[=:]\s*\[([^]]*)""", code))
    return re.findall(r"""["']([\w+.-]+)["']""", lists) + re.findall(r"""["']-l([\w+.-]+)["']""", code)
