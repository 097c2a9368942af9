"""What the user of `weftcl run --check` sees of whole programs."""

import json
import signal
import struct
import subprocess
import sys

import pytest

from tests.support import ROOT, run_process
from weftcl.cli import main
from weftcl.cli._checking import Checker
from weftcl.protocol.check_messages import Fault, Scene, Watch
from weftcl.protocol.encoding import encode
from weftcl.protocol.findings import LOG_VARIABLE
from weftcl.service import findings

PRELUDE = '''
import os, signal, sys
import numpy as np, pyopencl as cl
from tests.support import build, launch, open_queue

queue = open_queue()
context = queue.context
program = build(context, """\\
kernel void fill(global int *to, int shift) { to[(int)get_global_id(0) + shift] = 1; }
kernel void follow(global ulong *table, int i) { ((global int *)table[0])[i] = 2; }
kernel void search(global const int *in, global int *out) {
    while (in[++*out] != 7) {}
}
kernel void copy(global int *to, global const int *from) {
    to[get_global_id(0)] = from[7 - get_global_id(0)] + 1;
}""")
fill, follow, search, copy = (cl.Kernel(program, n) for n in ("fill", "follow", "search", "copy"))
def overrun():
    launch(queue, fill, 12, None, np.zeros(10, np.int32), np.int32(0))
'''
CHECK = [sys.executable, "-m", "weftcl", "run"]
MESSAGE = """\
weftcl: out-of-bounds write in kernel fill
  <source>:1:81: work-item 10 writes to[10]; global argument to has 10 elements (40 bytes)
      kernel void fill(global int *to, int shift) { to[(int)get_global_id(0) + shift] = 1; }
"""
SUMMARY = "weftcl: 1 finding\n  <source>:1:81: out-of-bounds in fill, {} times\n"


@pytest.fixture
def check(tmp_path):
    def run(script, *options):
        output = tmp_path / "findings.json"
        command = [*CHECK, *options, "--findings", output, "--", sys.executable, "-c"]
        outcome = run_process([*command, PRELUDE + script], cwd=ROOT)
        return outcome, json.loads(output.read_text())

    return run


def test_repeats_are_counted_and_the_json_has_every_field(check):
    outcome, document = check("for _ in range(3): overrun()")
    assert (outcome.status, outcome.stderr) == (1, MESSAGE + SUMMARY.format(6))
    memory = {"space": "global", "name": "to", "argument": 0, "offset": 40, "bytes": 40}
    finding = {
        "kind": "out-of-bounds",
        "kernel": "fill",
        "file": "<source>",
        "line": 1,
        "column": 81,
        "text": MESSAGE.splitlines()[2].strip(),
        "work_item": [10],
        "action": "write",
        "bytes": 4,
        "memory": memory | {"index": 10, "length": 10},
        "other": None,
        "count": 6,
        "message": MESSAGE.removeprefix("weftcl: ").rstrip(),
    }
    assert document == {"format_version": 1, "kernels": ["fill"], "findings": [finding]}


def test_a_right_program_keeps_its_status(check):
    outcome, _ = check("launch(queue, fill, 4, None, np.zeros(4, 'i'), np.int32(0)); sys.exit(5)")
    assert (outcome.status, outcome.stderr) == (5, "weftcl: no findings in 1 kernel\n")


def test_faults_that_cannot_be_described_do_not_pass_for_a_clean_run(tmp_path, capsys):
    checker = Checker("1", (), None, "")
    watch = Watch(checker.variables(tmp_path)[LOG_VARIABLE].encode(), b"")
    scene = Scene("fill", "", (), (), 1, (0, 0, 0), (1, 1, 1), (1, 1, 1))
    with pytest.raises(struct.error):
        findings.handle(encode(("Faults", (watch, scene, (Fault(0, b"cut short", 1),)))))
    assert checker.report(tmp_path) == 1
    assert "faults in fill could not be described" in capsys.readouterr().err


def test_findings_outlive_a_forked_child_and_a_killed_program(check):
    script = """
overrun()
if os.fork() == 0:
    overrun()
    os._exit(0)
os.wait()
os.kill(os.getpid(), signal.SIGKILL)"""
    outcome, document = check(script)
    assert outcome.signal == signal.SIGKILL
    assert outcome.stderr.endswith(SUMMARY.format(4))
    assert [finding["count"] for finding in document["findings"]] == [4]


def test_an_endless_kernel_is_reported_while_it_runs():
    script = "launch(queue, search, 1, None, np.zeros(4, 'i'), np.zeros(1, 'i'))"
    command = [*CHECK, "--check", "--", sys.executable, "-c", PRELUDE + script]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline() == "weftcl: out-of-bounds read in kernel search\n"
        finally:
            process.send_signal(signal.SIGINT)
        assert "weftcl: 1 finding\n" in process.stderr.read()
    assert process.returncode == -signal.SIGINT


def test_a_sub_buffer_has_its_own_bounds_and_the_write_is_not_carried_out(check):
    script = """
whole = np.zeros(96, np.int32)
parent = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=whole)
launch(queue, fill, 40, None, parent.get_sub_region(128, 128), np.int32(-4))
cl.enqueue_copy(queue, whole, parent)
assert whole.tolist() == [0] * 32 + [1] * 32 + [0] * 32
print("intact")"""
    outcome, document = check(script)
    (finding,) = document["findings"]
    assert outcome.stdout == "intact\n"
    assert (finding["memory"]["index"], finding["memory"]["length"], finding["count"]) == (
        -4,
        32,
        8,
    )


def test_svm_is_bounded_by_its_allocation_wherever_the_pointer_came_from(check):
    script = """
data, table = cl.fsvm_empty(context, 16, np.int32), cl.fsvm_empty(context, 1, np.uint64)
data[:], table[0] = 0, data.ctypes.data
launch(queue, fill, 17, None, cl.SVM(data[8:]), np.int32(-9))
for index in (15, 16):
    launch(queue, follow, 1, None, cl.SVM(table), np.int32(index))
print(data.tolist())"""
    outcome, document = check(script)
    assert outcome.stdout == f"{[1] * 15 + [2]}\n"
    direct, indirect = document["findings"]
    assert (direct["memory"]["index"], direct["count"]) == (-9, 1)
    assert (indirect["kernel"], indirect["kind"], indirect["count"]) == (
        "follow",
        "out-of-bounds",
        1,
    )


def test_system_svm_is_not_offered(check):
    script = "print(queue.device.svm_capabilities & cl.device_svm_capabilities.FINE_GRAIN_SYSTEM)"
    assert check(script)[0].stdout == "0\n"


@pytest.mark.parametrize(
    ("option", "kinds"), [("--check", set()), ("--check=races", {"data-race"})]
)
def test_one_buffer_as_two_arguments_races_with_itself(check, option, kinds):
    _, document = check("x = np.zeros(8, 'i'); launch(queue, copy, 8, None, x, x)", option)
    assert {finding["kind"] for finding in document["findings"]} == kinds


def test_a_kind_is_ignored_only_in_the_kernels_named(check):
    script = "overrun(); launch(queue, copy, 8, None, np.zeros(4, 'i'), np.zeros(8, 'i'))"
    _, document = check(script, "--ignore", "out-of-bounds:f*", "--ignore", "data-race")
    assert [finding["kernel"] for finding in document["findings"]] == ["copy"]


def test_an_ignored_write_to_a_read_only_buffer_is_carried_out(check):
    script = """
buffer, x = cl.Buffer(context, cl.mem_flags.READ_ONLY, 8), np.zeros(2, 'i')
launch(queue, fill, 2, None, buffer, np.int32(0))
cl.enqueue_copy(queue, x, buffer)
print(x)"""
    outcome, _ = check(script, "--ignore", "read-only-write")
    assert outcome.check().stdout == "[1 1]\n"


WAYS_TO_WRITE = """
zeros, out = np.zeros(8, 'i'), np.zeros(8, 'i')
def by_host(new, count): cl.enqueue_copy(queue, new, zeros[:count])
def by_fill(new, count): cl.enqueue_fill_buffer(queue, new, np.int32(0), 0, 4 * count)
def by_kernel(new, count): launch(queue, fill, count, None, new, np.int32(0))
def by_copy(new, count):
    old = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros[:count])
    cl.enqueue_copy(queue, new, old, byte_count=4 * count)
def by_rows(new, count):
    rows = dict(buffer_origin=(0, 0), host_origin=(0, 0), region=(4, count))
    cl.enqueue_copy(queue, new, zeros, **rows, buffer_pitches=(4,), host_pitches=(4,))
def by_map(new, count):
    cl.enqueue_map_buffer(queue, new, cl.map_flags.WRITE, 0, count, 'i')[0].base.release()
for write in (by_host, by_fill, by_kernel, by_copy, by_rows, by_map):
    part = cl.Buffer(context, 0, 256).get_sub_region(128, 32)
    write(part, {})
    launch(queue, copy, 8, None, out, part)"""


@pytest.mark.parametrize(("written", "found"), [(8, []), (7, [("uninitialized-read", 7, 6)])])
def test_each_way_to_write_a_buffer_counts_for_just_its_bytes(check, written, found):
    outcome, document = check(WAYS_TO_WRITE.format(written))
    assert "Traceback" not in outcome.stderr
    assert [(f["kind"], f["memory"]["index"], f["count"]) for f in document["findings"]] == found


def test_an_unknown_kind_is_refused(capsys):
    assert main(["run", "--ignore", "races", "--", "true"]) == 2
    assert "'races' is no kind of finding; there are: out-of-bounds, " in capsys.readouterr().err


def test_the_variable_alone_prints_findings_and_leaves_the_status():
    command = [sys.executable, "-c", PRELUDE + "overrun()"]
    outcome = run_process(command, cwd=ROOT, env={"WEFTCL_CHECK": "1"}).check()
    assert outcome.stderr == MESSAGE + SUMMARY.format(2)


def test_a_file_that_cannot_be_written_is_refused_at_once(tmp_path, capsys):
    assert main(["run", "--findings", str(tmp_path), "--", "true"]) == 2
    assert capsys.readouterr().err == f"weftcl run: cannot write {tmp_path}: Is a directory\n"
