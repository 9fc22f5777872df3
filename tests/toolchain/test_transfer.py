"""Installs from a channel that stalls, cuts and refuses, into a cache that is purged and moved."""

import resource
import shutil

import pytest

from cudamend.errors import CudamendError
from cudamend.toolchain import conda, transfer
from support.channel import PACKAGES, serving
from support.toolkits import run

SPECS = list(PACKAGES)
LARGE = PACKAGES["large"]["lib/large.bin"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDAMEND_HOME", str(tmp_path / "cache"))
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.setenv(name, "127.0.0.1")
    for name in ("CONDA_SSL_VERIFY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(transfer, "SECONDS_BEFORE_RETRY", 0)
    return tmp_path / "cache"


@pytest.fixture
def channel(monkeypatch):
    with serving() as channel:
        monkeypatch.setenv("CUDAMEND_CHANNEL", channel.url)
        yield channel


def install():
    return conda.install(conda.solve(SPECS))


def is_sound(prefix):
    where = (prefix.root / "bin/where").read_text()
    return (prefix.root / "lib/large.bin").read_bytes() == LARGE and where == str(prefix.root)


@pytest.mark.parametrize("word", ["linux-64/repodata", "large"])
def test_passing_faults_are_outlasted(channel, word):
    channel.faults[word] = ["busy", "cut"]
    assert is_sound(install()) and channel.faults[word] == []


@pytest.mark.parametrize("word", ["linux-64/repodata", "large"])
def test_a_stall_ends_in_a_message(channel, monkeypatch, home, word):
    monkeypatch.setattr(transfer, "ATTEMPTS", 1)
    solved = word == "large" and conda.solve(SPECS)
    monkeypatch.setattr(transfer, "SECONDS_OF_SILENCE", 2)
    channel.faults[word] = ["stall"] * 9
    with pytest.raises(CudamendError, match="sent nothing for 2 s"):
        conda.install(solved or conda.solve(SPECS))
    assert not list(home.glob("prefixes/*/")) and not list(home.glob("packages/.large*"))


def test_a_slow_line_is_no_stall(channel, monkeypatch):
    solved = conda.solve(SPECS)
    monkeypatch.setattr(transfer, "SECONDS_OF_SILENCE", 3.5)
    channel.faults["large"] = ["slow"] * 3
    assert is_sound(conda.install(solved))


def test_a_server_that_stays_down_is_named(channel):
    channel.faults["large"] = ["cut"] * 99
    with pytest.raises(CudamendError, match="after 3 attempts") as error:
        install()
    assert "Check the network" in error.value.hint


def test_a_failed_write_is_not_blamed_on_the_network(channel):
    solved, limits = conda.solve(SPECS), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(CudamendError) as error:
            conda.install(solved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "File too large" in str(error.value) and "network" not in error.value.hint


def test_a_private_authority_is_named_and_can_be_trusted(tmp_path, monkeypatch):
    new = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    leaf = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key"
    for request in (
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        f"-subj /CN=leaf {leaf} -keyout key -out leaf",
    ):
        assert run("openssl", *new.split(), *request.split(), cwd=tmp_path).returncode == 0
    (tmp_path / "both").write_text((tmp_path / "key").read_text() + (tmp_path / "leaf").read_text())
    with serving(tmp_path / "both") as channel:
        monkeypatch.setenv("CUDAMEND_CHANNEL", channel.url)
        with pytest.raises(CudamendError, match=r"certificate .* is not trusted"):
            conda.solve(SPECS)
        for variable in ("REQUESTS_CA_BUNDLE", "CONDA_SSL_VERIFY"):
            with monkeypatch.context() as patched:
                patched.setenv(variable, str(tmp_path / "ca.pem"))
                assert conda.solve(SPECS, tmp_path / variable).packages.keys() == PACKAGES.keys()


@pytest.mark.parametrize(
    ("pattern", "downloads"),
    [("prefixes/*/lib/large.bin", 1), ("**/large.bin", 2), ("prefixes/*/conda-meta/large*", 1)],
)
def test_a_purge_is_mended_with_no_more_downloads_than_needed(channel, home, pattern, downloads):
    before = install()
    for file in list(home.glob(pattern)):
        file.unlink()
    assert conda.find_installed(SPECS) is None
    damaged = conda.find_repairable(SPECS) or conda.solve(SPECS)
    assert damaged.is_repair and conda.install(damaged) == before == conda.find_installed(SPECS)
    assert is_sound(before)
    assert [sum(name in path for path in channel.served) for name in SPECS] == [downloads, 1]


def test_a_failed_repair_takes_nothing_away(channel, home):
    prefix = install()
    for file in list(home.glob("**/large.bin")):
        file.write_bytes(b"")
    channel.faults["large"] = ["cut"] * 99
    with pytest.raises(CudamendError):
        install()
    assert (prefix.root / "share/small.txt").exists()
    channel.faults.clear()
    assert is_sound(install())


def test_a_moved_cache_is_mended_without_the_network(channel, home, monkeypatch):
    install()
    monkeypatch.setenv("CUDAMEND_HOME", str(shutil.move(home, home.with_name("moved"))))
    channel.served.clear()
    assert conda.find_installed(SPECS) is None
    assert is_sound(conda.install(conda.find_repairable(SPECS))) and channel.served == []
    assert conda.find_installed(SPECS)
