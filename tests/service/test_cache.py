import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests import support
from tests.service.support import (
    NO_SERVICE,
    entries,
    result_or_error,
    stored_by,
    wait_for_services,
)
from tests.support import ROOT, call_in_child, run_in_child, run_process
from weftcl.protocol import profile
from weftcl.service.cache import Cache


@pytest.fixture
def cache(tmp_path):
    return Cache("version", str(tmp_path / "cache" / "entries"), 2**20)


def entry_of(cache, key):
    return next(Path(cache.folder).glob(f"{key.hex()}.*"))


def test_a_second_run_needs_no_service_and_a_damaged_entry_is_made_again(folder):
    assert call_in_child(stored_by, 7) == 7
    wait_for_services(folder)
    assert call_in_child(stored_by, 7, env=NO_SERVICE) == 7
    for entry in entries(folder):
        entry.write_bytes(entry.read_bytes()[:-40])
    assert call_in_child(stored_by, 7) == 7


def test_entries_that_others_can_write_are_not_run(folder):
    call_in_child(stored_by, 7)
    wait_for_services(folder)
    for entry in entries(folder):
        entry.chmod(0o660)
    assert "ended unexpectedly" in call_in_child(result_or_error, 7, env=NO_SERVICE)


def launch_around_a_cut(folder):
    queue, out = support.open_queue(), np.zeros(1, np.int32)
    kernel = support.build(queue.context, "kernel void k(global int *out) { ++*out; }").k
    support.launch(queue, kernel, 1, None, out)
    for entry in entries(folder):
        os.truncate(entry, 0)
    support.launch(queue, kernel, 1, None, out)
    return out[0]


def test_code_in_use_outlives_its_file(folder):
    assert call_in_child(launch_around_a_cut, folder) == 2


def test_included_files_are_part_of_the_key(tmp_path, monkeypatch):
    def included():
        return result_or_error("VALUE", '#include "value.h"', "-I first -I second")

    monkeypatch.chdir(tmp_path)
    for path in ("first", "second", "elsewhere/second"):
        Path(path).mkdir(parents=True)
    for value, path in enumerate(["second/value.h", "second/value.h", "first/value.h", "value.h"]):
        Path(path).write_text(f"#define VALUE {value}")
        assert included() == included() == value
    monkeypatch.chdir("elsewhere")
    assert "file not found" in included()


def test_a_test_for_a_file_is_made_again(tmp_path):
    test = f'#if __has_include("{tmp_path}/x.h")\n#define X 1\n#else\n#define X 0\n#endif'
    assert stored_by("X", test) == 0
    (tmp_path / "x.h").touch()
    assert stored_by("X", test) == 1


def test_the_ranks_of_a_job_share_one_compile(folder, tmp_path):
    spans = tmp_path / "spans"
    spans.touch()
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(
            lambda _: call_in_child(stored_by, 3, env={"WEFTCL_PROFILE": spans}), "abcd"
        )
        assert list(runs) == [3] * 4
    with spans.open("rb") as file:
        kinds = [span.kind for span in profile.read(file)]
    assert kinds.count("translation") == 1
    assert kinds.count("generation") in (1, 2)  # A guess may have preceded the launch.


def test_a_warmed_cache_serves_from_another_place_and_read_only(folder, tmp_path):
    script = "from tests.service.support import stored_by; print(stored_by(5))"
    program = [sys.executable, "-c", script]
    warm = [sys.executable, "-m", "weftcl", "warm", tmp_path / "made", "--", *program]
    assert run_process(warm, cwd=ROOT).check().stdout.startswith("5\n")
    shipped = (tmp_path / "made").rename(tmp_path / "shipped")
    assert all(entry.stat().st_mode & 0o044 == 0o044 for entry in entries(shipped))
    variables = {**NO_SERVICE, "WEFTCL_SHARED_CACHE": f"/nowhere:{shipped}", "WEFTCL_CACHE_MIB": 0}
    assert run_process(program, env=variables, cwd=ROOT).check().stdout == "5\n"


def test_a_malformed_setting_is_named_and_ignored():
    names = ["BUILD_SECONDS", "CACHE_MIB", "CHECK", "REMARKS", "SPECIALIZE", "THREADS", "WIDTH"]
    outcome = run_in_child(stored_by, 1, env={f"WEFTCL_{name}": "1G" for name in names}).check()
    named = [line.split()[1] for line in outcome.stderr.splitlines() if " is ignored, " in line]
    assert (outcome.value, sorted(named)) == (1, [f"WEFTCL_{name}=1G" for name in names])


@pytest.mark.parametrize("mount_options", ["noexec", "ro", "size=4k"])
def test_a_hostile_file_system_only_costs_time(tmp_path, mount_options):
    mount = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount += [f'mount -t tmpfs -o {mount_options} none "$0" && "$@" && "$@"', tmp_path]
    if subprocess.run([*mount, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this user may not make mounts")
    script = "from tests.service.support import stored_by; print(stored_by(5))"
    variables = {"WEFTCL_CACHE_DIR": tmp_path}
    outcome = run_process([*mount, sys.executable, "-c", script], env=variables, cwd=ROOT).check()
    assert (outcome.stdout, outcome.stderr) == ("5\n5\n", "")


def test_every_altered_byte_is_noticed(cache):
    cache.write(b"key", (b"body", 1))
    path = entry_of(cache, b"key")
    intact = path.read_bytes()
    assert cache.read(b"key") == (b"body", 1)
    for position in range(len(intact)):
        path.write_bytes(intact[:position] + bytes([intact[position] ^ 1]) + intact[position + 1 :])
        assert cache.read(b"key") is None


def test_an_entry_serves_only_its_own_key(cache):
    assert cache.write(b"one", 1) and cache.write(b"two", 2)
    entry_of(cache, b"one").replace(entry_of(cache, b"two"))
    assert cache.read(b"two") is None


def test_what_others_can_write_is_not_trusted(cache):
    cache.write(b"key", 1)
    path = entry_of(cache, b"key")
    assert (path.parent.stat().st_mode & 0o777, path.stat().st_mode & 0o777) == (0o700, 0o600)
    path.chmod(0o660)
    assert cache.read(b"key") is None
    path.parent.chmod(0o777)
    assert not cache.write(b"key", 1)


def test_the_cap_holds_and_spares_what_is_newest(cache):
    cache.write(b"in use", bytes(50_000))
    notes = Path(cache.folder, "notes.txt")
    notes.write_text("not ours")
    for number in range(60):
        cache.write(b"%d" % number, bytes(50_000))
        os.utime(entry_of(cache, b"%d" % number), (number, number))
        assert sum(entry.stat().st_size for entry in notes.parent.iterdir()) <= 2**20
    assert cache.read(b"in use") and cache.read(b"59") and not cache.read(b"0")
    assert notes.exists()
