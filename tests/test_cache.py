import os

import pytest

from lenslib import cache


@pytest.fixture
def edit(monkeypatch):
    def append(name, text):
        monkeypatch.setitem(cache._SOURCES, name, cache._SOURCES[name] + text)
        cache.code_hash.cache_clear()

    yield append
    cache.code_hash.cache_clear()


@pytest.mark.parametrize(
    ("name", "text", "refits"),
    [
        ("lenslib/exact/smoother.py", b"x = 1\n", True),
        ("lenslib/wiener/special.py", b"x = 1\n", True),
        ("lenslib/priors.py", b"x = 1\n", True),
        ("lenslib/priors.py", b"# A comment.\n", False),
        ("lenslib/figures/style.py", b"x = 1\n", False),
    ],
)
def test_fits_depend_on_the_code_that_they_use(edit, name, text, refits):
    before = cache.code_hash("lenslib.exact")
    edit(name, text)
    assert (cache.code_hash("lenslib.exact") != before) == refits


def test_a_librarys_version_counts(monkeypatch, edit):
    before = cache.code_hash("lenslib.exact")
    monkeypatch.setattr(cache, "version", lambda name: "99")
    edit("lenslib/priors.py", b"")
    assert cache.code_hash("lenslib.exact") != before


def test_memoize_runs_again_for_new_arguments_or_code(edit):
    calls = []

    @cache.memoize
    def scaled(x, factor=2):
        calls.append(x)
        return x * factor

    assert [scaled(1), scaled(x=1, factor=2), scaled(3)] == [2, 2, 6]
    edit("lenslib/figures/style.py", b"x = 1\n")
    scaled(1)
    assert calls == [1, 3, 1]


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), cache.writing(tmp_path / "entry") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_only_long_unused_entries_are_cleared(tmp_path, monkeypatch):
    monkeypatch.setenv("LENSLIB_CACHE", str(tmp_path))
    old, used, foreign = cache.entry("old"), cache.entry("used"), tmp_path / "notes.txt"
    for path in (old, used, foreign):
        with cache.writing(path) as file:
            file.write(b"x")
        os.utime(path, (0, 0))
    cache.entry("used")
    cache._entries.cache_clear()
    cache.entry("other")
    assert [path.exists() for path in (old, used, foreign)] == [False, True, True]
