import pytest

from support.repositories import Forge


@pytest.fixture
def forge(tmp_path, monkeypatch):
    return Forge(tmp_path / "forge", monkeypatch)


@pytest.fixture
def here(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"
