import pytest

from cudamend.errors import CudamendError
from cudamend.inputs.sources import Archive, Repository, parse_source

URL = "https://forge.invalid/lab/net"


@pytest.mark.parametrize(
    ("typed", "source"),
    [
        (URL, Repository(URL, "net")),
        (f" {URL}/?tab=readme#top\r\n", Repository(URL, "net")),
        (f"git+{URL}.git@v1.0", Repository(f"{URL}.git", "net", "v1.0")),
        (f"{URL}@fix/old", Repository(URL, "net", "fix/old")),
        (f"{URL}/tree/main/ops", Repository(URL, "net", "main/ops")),
        (f"{URL}/-/commit/abc123", Repository(URL, "net", "abc123")),
        ("git@forge.invalid:lab/net.git@v1", Repository("git@forge.invalid:lab/net.git", "net", "v1")),
        ("ssh://git@forge.invalid/net", Repository("ssh://git@forge.invalid/net", "net")),
        ("github.com/lab/net", Repository("https://github.com/lab/net", "net")),
        (f"{URL}-1.0.tar.gz?raw=1", Archive(f"{URL}-1.0.tar.gz?raw=1", "net-1.0")),
    ],
)
def test_reads_a_url_however_it_was_copied(here, typed, source):
    assert parse_source(typed) == source


def test_a_folder_is_never_a_url(here):
    (here / "github.com/lab/net@2").mkdir(parents=True)
    assert parse_source("github.com/lab/net@2") == here / "github.com/lab/net@2"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("absent", "does not exist"),
        ("absent.zip", "does not exist"),
        ("ext::sh -c id", "does not exist"),
        ("svn://forge.invalid/net", "cannot fetch a svn"),
        (f"{URL}@--upload-pack=id", "not a branch"),
        (f"{URL}/%2e%2e", "names no repository"),
        ("https://forge.invalid/", "names no repository"),
    ],
)
def test_names_what_is_wrong(here, typed, message):
    with pytest.raises(CudamendError, match=message):
        parse_source(typed)
