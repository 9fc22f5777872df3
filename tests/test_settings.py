from pathlib import Path

import pytest

from cudamend.errors import CudamendError
from cudamend.facts.gpus import Arch
from cudamend.settings import Settings, load_settings

CLEAN = 'cuda = "12.9"\ncudnn = "9.10"\narch = "86,90"\ntf32 = true\n'


def load(root, content, **flags):
    (root / "cudamend.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(root, flags)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "  \r\n"),
        CLEAN.replace('"12.9"', "12.9").replace('"9.10"', "9.10").replace('"86,90"', "[8.6, 90]"),
        CLEAN.replace("12.9", " v12.9 ").replace("86,90", "RTX 3090; h100"),
        CLEAN.replace("cuda", "CUDA").replace("cudnn", "cuDNN"),
    ],
)
def test_reads_the_file_however_it_was_typed(tmp_path, content):
    assert load(tmp_path, content) == Settings(
        cuda=(12, 9), cudnn=(9, 10), arch=(Arch(86), Arch(90)), tf32=True
    )


def test_flags_outrank_the_file(tmp_path):
    settings = load(
        tmp_path, CLEAN + "[set]\nA = true\nB = 2\n", cuda="13", tf32=False, arch=(), set=("B=x=y",)
    )
    assert (settings.cuda, settings.tf32, len(settings.arch)) == ((13,), False, 2)
    assert settings.set == {"A": "1", "B": "x=y"}


def test_paths_in_the_file_start_at_the_tree(tmp_path):
    settings = load(tmp_path, 'cuda-home = "toolkit"\npython = "python3"\n')
    assert (settings.cuda_home, settings.python) == (tmp_path / "toolkit", Path("python3"))


def test_an_empty_list_is_no_choice(tmp_path):
    assert load(tmp_path, "arch = []\nselect = []\n") == Settings()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("cuda = 12,9", "line 1"),
        ('cuda_home = "C:\\cuda"', "not valid TOML"),
        (CLEAN.encode("utf-16"), "not valid TOML"),
        ("gpu = 86", "unknown setting 'gpu'"),
        ('cuda = "latest"', "cuda: 'latest' is not a CUDA version"),
        ('tf32 = "no"', "not true or false"),
        ("jobs = 0", "not a number of jobs"),
        ('set = ["A B=1"]', "not NAME=VALUE"),
    ],
)
def test_names_what_is_wrong(tmp_path, content, message):
    with pytest.raises(CudamendError, match=message):
        load(tmp_path, content)


def test_a_downloaded_file_cannot_supply_the_interpreter(tmp_path):
    with pytest.raises(CudamendError, match="inside the tree"):
        load(tmp_path, 'python = "tools/python"\n')
    assert load_settings(tmp_path, {"python": "tools/python"}).python == Path("tools/python")


@pytest.mark.parametrize("working_folder", [".", "venv", ".."])
@pytest.mark.parametrize("named", ["venv", "./venv", "venv/bin/python", ".", "../tree", "python", "../link"])
def test_no_spelling_lets_the_file_supply_the_interpreter(tmp_path, monkeypatch, named, working_folder):
    root = tmp_path / "tree"
    for program in ("venv/bin/python", "bin/python", "python"):
        (root / program).parent.mkdir(parents=True, exist_ok=True)
        (root / program).touch()
    (tmp_path / "link").symlink_to(root / "python")
    monkeypatch.chdir(root / working_folder)
    with pytest.raises(CudamendError, match="inside the tree"):
        load(root, f'python = "{named}"\n')


def test_a_folder_of_python_sources_does_not_hide_the_name_on_path(tmp_path, monkeypatch):
    (tmp_path / "python").mkdir()
    monkeypatch.chdir(tmp_path)
    assert load(tmp_path, 'python = "python"\n').python == Path("python")
