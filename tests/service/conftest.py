import pytest


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache for the child processes of one test."""
    monkeypatch.setenv("WEFTCL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"
