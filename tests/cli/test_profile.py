import io
import json
import re
import sys
from collections import Counter

import pytest

from tests.support import ROOT, run_process
from weftcl.cli import _profile, _trace, main
from weftcl.protocol import profile
from weftcl.protocol.profile import Span

PROGRAM = """
import os
import numpy as np, pyopencl as cl
from tests.support import find_device, open_queue

queue = open_queue(find_device())
source = "kernel void step(global int *x) { x[get_global_id(0)] += 1; }"
step = cl.Program(queue.context, source).build().step
x = np.zeros(1000, np.int32)
buffer = cl.Buffer(queue.context, 0, x.nbytes)
cl.enqueue_copy(queue, buffer, x)
for _ in range(7):
    step(queue, x.shape, None, buffer)
cl.enqueue_copy(queue, x, buffer)
print(x.sum(), flush=True)
if os.fork() == 0:
    step(queue, (10,), (5,), buffer).wait()
    os._exit(0)
os.wait()
os._exit(3)
"""


def test_a_program_and_its_child_are_counted_though_they_end_abruptly(tmp_path):
    trace = tmp_path / "trace.json"
    command = [sys.executable, "-m", "weftcl", "run", "--trace", trace, "--", sys.executable]
    outcome = run_process([*command, "-c", PROGRAM], cwd=ROOT, env={"WEFTCL_CACHE_DIR": tmp_path})
    assert (outcome.status, outcome.stdout) == (3, "7000\n"), outcome.stderr
    time = r"[\d.]+ [num]?s"
    assert re.search(rf"^step +8 +{time} +100% +{time} +{time} +\d+$", outcome.stderr, re.M)
    assert re.search(rf"^read +1 +{time} +4 kB$", outcome.stderr, re.M)
    assert re.search(rf"^write +1 +{time} +4 kB$", outcome.stderr, re.M)

    events = [event for event in json.loads(trace.read_text())["traceEvents"] if "ts" in event]
    names = Counter(event["name"] for event in events)
    assert names["step"] == names["clEnqueueNDRangeKernel"] == 8
    assert names["build"] == names["clBuildProgram"] == 1 <= names["generate step"]
    last = [event for event in events if event["name"] == "step"][-1]
    assert (last["args"]["global_size"], last["args"]["local_size"]) == ([10], [5])
    assert last["pid"] != events[0]["pid"]


def kernel(name, start, end, width=8):
    return Span("kernel", name, start, end, 1, "queue 1", "Processor", width=width)


def test_rows_add_up_and_the_longest_comes_first():
    built = Span("generation", "b", 0, 25 * 10**6, 1, "thread 1")
    spans = [kernel("a", 0, 1000), built, kernel("b", 0, 2500), kernel("b", 0, 500, width=16)]
    assert list(_profile.summary(spans))[2:5] == [
        "kernel  launches  time  share    mean   build  width",
        "b              2  3 us    75%  1.5 us   25 ms   8,16",
        "a              1  1 us    25%    1 us  cached      8",
    ]


def test_commands_that_overlap_get_rows_of_their_own():
    file = io.StringIO()
    _trace.write_trace([kernel("c", 10, 30), kernel("a", 0, 10), kernel("b", 5, 20)], file)
    events = json.loads(file.getvalue())["traceEvents"]
    assert [(e["name"], e["tid"]) for e in events if "ts" in e] == [("a", 1), ("b", 2), ("c", 1)]


@pytest.mark.parametrize("cut", [1, 20, 60])
def test_a_span_that_was_cut_short_is_left_out(cut):
    spans = [kernel("a", 0, 1), kernel("b", 1, 2)]
    assert list(profile.read(io.BytesIO(profile.pack(spans)[:-cut]))) == spans[:1]


def test_a_program_that_used_no_device_is_told_so():
    outcome = run_process([sys.executable, "-m", "weftcl", "run", "--profile", "--", "true"])
    assert "nothing ran on WeftCL" in outcome.check().stderr


def test_a_trace_that_cannot_be_written_is_refused_before_the_run(tmp_path, capsys):
    assert main(["run", "--trace", str(tmp_path), "--", "true"]) == 2
    assert capsys.readouterr().err == f"weftcl run: cannot write {tmp_path}: Is a directory\n"
