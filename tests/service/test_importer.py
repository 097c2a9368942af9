import importlib
import py_compile
import sys

import pytest

import weftcl
from weftcl.service.importer import Importer


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(weftcl, "__path__", [str(tmp_path)])
    monkeypatch.setattr(sys, "meta_path", [Importer(), *sys.meta_path])
    yield lambda name: importlib.import_module(f"weftcl.{name}")
    for name in [name for name in sys.modules if name.startswith("weftcl.sample")]:
        del sys.modules[name]


def write(path, text, mode=py_compile.PycInvalidationMode.TIMESTAMP):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    py_compile.compile(path, invalidation_mode=mode)


def test_packages_and_modules_come_from_their_bytecode(tmp_path, load):
    write(tmp_path / "sample/__init__.py", "OUTER = 1")
    write(tmp_path / "sample/inner.py", "from . import OUTER\nINNER = OUTER + 1")
    module = load("sample.inner")
    assert (module.INNER, module.__file__) == (2, str(tmp_path / "sample/inner.py"))
    assert isinstance(module.__loader__, Importer)
    assert isinstance(load("sample").__loader__, Importer)


@pytest.mark.parametrize("mode", list(py_compile.PycInvalidationMode)[:2])
def test_stale_bytecode_is_not_run(tmp_path, load, mode):
    write(tmp_path / "sample.py", "VALUE = 1", mode)
    (tmp_path / "sample.py").write_text("VALUE = 22")
    assert load("sample").VALUE == 22


def test_a_module_without_bytecode_is_left_to_python(tmp_path, load):
    (tmp_path / "sample.py").write_text("VALUE = 3")
    assert load("sample").VALUE == 3
