import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from weftcl.driver.building import BuildFailure, cache

from tests.support import ROOT, call_in_child, run_process
from tests.support.building import build, children_of, result_of, storing


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WEFTCL_CACHE_DIR", str(tmp_path / "cache"))
    return Path(cache.folder())


def run_and_count_compilers(number):
    return result_of(build(storing(number))), len(children_of())


def test_a_warm_start_runs_no_compiler_and_a_damaged_entry_is_made_again(folder):
    assert call_in_child(run_and_count_compilers, 7) == (7, 1)
    assert call_in_child(run_and_count_compilers, 7) == (7, 0)
    for entry in folder.glob("*.weft"):
        entry.write_bytes(entry.read_bytes()[:-40])
    assert call_in_child(run_and_count_compilers, 7) == (7, 1)
    assert call_in_child(run_and_count_compilers, 7) == (7, 0)


def test_included_files_are_part_of_the_key(tmp_path, monkeypatch):
    def name_of_kernel():
        binary = build('#include "name.h"\nkernel void NAME(sampler_t s) {}', "-I first -I second")
        return binary.kernels[0].name

    monkeypatch.chdir(tmp_path)
    for path in ("first", "second", "elsewhere/second"):
        Path(path).mkdir(parents=True)
    for path, name in [
        ("second/name.h", "original"),
        ("second/name.h", "modified"),
        ("first/name.h", "earlier_in_the_path"),
        ("name.h", "beside_the_source"),
    ]:
        Path(path).write_text(f"#define NAME {name}")
        assert name_of_kernel() == name_of_kernel() == name
    monkeypatch.chdir("elsewhere")
    with pytest.raises(BuildFailure, match="file not found"):
        name_of_kernel()


def test_a_test_for_a_file_is_made_again(tmp_path):
    source = f'#if __has_include("{tmp_path}/x.h")\nkernel void k(sampler_t s) {{}}\n#endif'
    assert len(build(source).kernels) == 0
    (tmp_path / "x.h").touch()
    assert len(build(source).kernels) == 1


def test_every_altered_byte_is_noticed(folder):
    path = Path(cache.write(b"key", b"body", ("about", 1)))
    intact = path.read_bytes()
    assert cache.read(b"key")[:2] == (b"body", ("about", 1))
    for position in range(len(intact)):
        path.write_bytes(intact[:position] + bytes([intact[position] ^ 1]) + intact[position + 1 :])
        assert cache.read(b"key") is None


def test_an_entry_serves_only_its_own_key(folder):
    os.replace(cache.write(b"one", b"1", None), cache.write(b"two", b"2", None))
    assert cache.read(b"two") is None


def test_what_others_can_write_is_not_trusted(folder):
    path = Path(cache.write(b"key", b"body", None))
    assert (folder.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    path.chmod(0o660)
    assert cache.read(b"key") is None
    path.chmod(0o600)
    folder.chmod(0o777)
    assert cache.read(b"key") is None
    assert cache.write(b"key", b"body", None) is None


def test_code_below_a_shared_folder_is_not_loaded_by_its_path(folder):
    folder.parent.mkdir()
    folder.parent.chmod(0o777)
    binaries = [build(storing(number)) for number in (1, 2)]
    assert [result_of(binary) for binary in binaries] == [1, 2]
    assert str(folder) not in Path("/proc/self/maps").read_text()


def test_code_is_unloaded_with_its_program(folder):
    binary = build(storing(3))
    assert str(folder) in Path("/proc/self/maps").read_text()
    del binary
    assert str(folder) not in Path("/proc/self/maps").read_text()


def test_the_cap_holds_and_spares_what_is_in_use(folder, monkeypatch):
    monkeypatch.setenv("WEFTCL_CACHE_MIB", "1")
    cache.write(b"in use", bytes(50_000), None)
    (folder / "notes.txt").write_text("not ours")
    for number in range(60):
        os.utime(cache.write(b"%d" % number, bytes(50_000), None), (number, number))
        assert cache.read(b"in use")
        assert sum(entry.stat().st_size for entry in folder.iterdir()) <= 2**20
    assert cache.read(b"59") and not cache.read(b"0")
    assert (folder / "notes.txt").exists()


def test_a_malformed_setting_is_named(monkeypatch):
    monkeypatch.setenv("WEFTCL_CACHE_MIB", "1G")
    with pytest.raises(BuildFailure, match="WEFTCL_CACHE_MIB must be a whole number"):
        build(storing(1))


def test_sixteen_processes_fill_one_cache(folder):
    with ThreadPoolExecutor(16) as pool:
        runs = pool.map(lambda n: call_in_child(run_and_count_compilers, n % 2), range(16))
        assert [result for result, _ in runs] == [0, 1] * 8
    assert call_in_child(run_and_count_compilers, 1) == (1, 0)


@pytest.mark.parametrize("mount_options", ["noexec", "ro", "size=4k"])
def test_a_hostile_file_system_only_costs_time(tmp_path, mount_options):
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount += [f'mount -t tmpfs -o {mount_options} none "$0" && "$@" && "$@"', tmp_path]
    if subprocess.run([*mount, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make mounts")
    script = "from tests.support.building import *; print(result_of(build(storing(5))))"
    variables = {"WEFTCL_CACHE_DIR": tmp_path}
    outcome = run_process([*mount, sys.executable, "-c", script], env=variables, cwd=ROOT).check()
    assert (outcome.stdout, outcome.stderr) == ("5\n5\n", "")
