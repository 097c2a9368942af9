import os
import sys
from pathlib import Path

import pytest

from tests.support import run_process
from weftcl.cli import main, run

LIST_PLATFORMS = """
import ctypes
loader = ctypes.CDLL("libOpenCL.so.1")
platforms, count, name = (ctypes.c_void_p * 8)(), ctypes.c_uint(), ctypes.create_string_buffer(99)
loader.clGetPlatformIDs(8, platforms, ctypes.byref(count))
for platform in platforms[: count.value]:
    loader.clGetPlatformInfo(ctypes.c_void_p(platform), 0x0902, ctypes.c_size_t(99), name, None)
    print(name.value.decode())
"""


def weftcl_run(*words):
    return run_process([sys.executable, "-m", "weftcl", "run", *words])


def libraries(variables):
    files = sorted(Path(variables["OCL_ICD_VENDORS"]).glob("*.icd"))
    return [Path(file.read_text().strip()).name for file in files]


def test_only_hides_the_others():
    assert weftcl_run("--only", "--", sys.executable, "-c", LIST_PLATFORMS).stdout == "WeftCL\n"


def test_only_lets_sycl_take_any_device_unless_the_user_has_a_list(monkeypatch):
    monkeypatch.delenv("SYCL_DEVICE_ALLOWLIST", raising=False)
    assert run.environment(only=True)["SYCL_DEVICE_ALLOWLIST"] == ""
    monkeypatch.setenv("SYCL_DEVICE_ALLOWLIST", "DeviceType:gpu")
    assert run.environment(only=True)["SYCL_DEVICE_ALLOWLIST"] == "DeviceType:gpu"


def test_other_platforms_stay_and_ours_is_there_once(tmp_path, monkeypatch):
    (tmp_path / "gpu.icd").write_text("libgpu.so\n")
    assert main(["register", "--dir", str(tmp_path)]) == 0
    for chosen in (tmp_path, tmp_path / "gpu.icd", "libgpu.so"):
        monkeypatch.setenv("OCL_ICD_VENDORS", str(chosen))
        assert libraries(run.environment(only=False)) == ["libweftcl.so", "libgpu.so"]
    assert libraries(run.environment(only=True)) == ["libweftcl.so"]


def test_the_shim_stands_in_for_a_missing_loader(monkeypatch):
    monkeypatch.setattr(run, "_has_loader", lambda: False)
    script = LIST_PLATFORMS + "print('libOpenCL' in open('/proc/self/maps').read())"
    outcome = run_process([sys.executable, "-c", script], env=run.environment(only=False))
    assert outcome.check().stdout == "WeftCL\nFalse\n"


def test_the_program_keeps_its_arguments_signals_and_status():
    outcome = weftcl_run("--", "sh", "-c", 'echo "$@"; yes | head -1; exit 3', "sh", "--only", "--")
    assert (outcome.status, outcome.stdout, outcome.stderr) == (3, "--only --\ny\n", "")
    missing = weftcl_run("--", "no-such-program")
    assert missing.status == 127 and "cannot run no-such-program" in missing.stderr


def test_a_folder_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / f"weftcl-{os.geteuid()}").mkdir()
    (tmp_path / f"weftcl-{os.geteuid()}").chmod(0o777)
    with pytest.raises(run.CommandError, match="other users can write"):
        run.environment(only=True)


def test_register_creates_the_folder_and_unregister_empties_it(tmp_path):
    folder = tmp_path / "new folder" / "vendors"
    assert main(["register", "--dir", str(folder)]) == 0
    assert Path((folder / "weftcl.icd").read_text().strip()).is_file()
    for _ in range(2):
        assert main(["unregister", "--dir", str(folder)]) == 0
    assert list(folder.iterdir()) == []


def test_register_says_why_it_cannot(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["register", "--dir", str(tmp_path / "file" / "vendors")]) == 2
    assert capsys.readouterr().err.endswith("weftcl.icd: Not a directory\n")
