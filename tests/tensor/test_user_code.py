"""`apply_`, `map_`, custom kernels and the profiler."""

import numpy as np
import pytest

import weftcl.tensor as xp
from tests.tensor.helpers import assert_same, pair


def test_statements_update_views_in_place():
    (x, a), (y, b) = pair((3, 4), "float32"), pair((4,), "int32", 1)
    before = x + 0
    x[:, ::2].apply_("x = x * x + 1")
    assert_same(before, a)
    a[:, ::2] = a[:, ::2] ** 2 + 1
    x.map_(y, x[::-1], "if (y > 0) { x += y * z; } // a comment")
    assert_same(x, np.where(b > 0, a + b * a[::-1], a).astype("float32"))


@pytest.mark.parametrize(
    ("statement", "message"),
    [("x = nonsense(x)", r"(?s)'x = nonsense\(x\)'.*nonsense"), ("x * 2", "must assign to x")],
)
def test_a_faulty_statement_is_named_and_changes_nothing(statement, message):
    x, a = pair((3,), "float32")
    with pytest.raises(xp.CompileError, match=message):
        x.apply_(statement)
    assert_same(x, a)


SCALE_ROWS = xp.Kernel(
    """
    const long i = get_global_id(0);
    if (i < out_info->size) out[i] = alpha * a[i] + i / a_info->shape[1];
    """,
    inputs={"a": xp.float32},
    outputs={"out": xp.float32},
    scalars={"alpha": xp.float32},
    name="scale_rows",
)


def test_a_custom_kernel_takes_any_view():
    x, a = pair((4, 4), "float32")
    rows = np.arange(4, dtype="float32")[:, None]
    SCALE_ROWS(a=x.T, out=x, alpha=2)
    assert_same(x, 2 * a.T + rows)
    y = xp.zeros((4, 8), dtype=xp.float32)
    SCALE_ROWS(a=xp.asarray(a), out=y[:, ::2], alpha=1, global_size=32, local_size=8)
    assert_same(y[:, ::2], a + rows)
    assert "kernel void scale_rows(" in SCALE_ROWS.source
    assert "error" not in SCALE_ROWS.build_log()


def test_a_custom_kernel_checks_its_arguments():
    x = xp.zeros((2, 2), dtype=xp.float32)
    with pytest.raises(TypeError, match=r"takes the arguments \['a', 'out', 'alpha'\]"):
        SCALE_ROWS(a=x, out=x)
    with pytest.raises(TypeError, match="a must be a tensor of float32, not int64"):
        SCALE_ROWS(a=xp.arange(4), out=x, alpha=1)
    with pytest.raises(ValueError, match=r"local size \(1048576,\)"):
        SCALE_ROWS(a=x, out=x, alpha=1, global_size=1 << 20, local_size=1 << 20)
    with pytest.raises(ValueError, match=r"'a\); evil\(' is not a free name"):
        xp.Kernel("", outputs={"a); evil(": xp.float32})
    with pytest.raises(xp.CompileError, match="missing"):
        xp.Kernel("out[0] = missing;", outputs={"out": xp.float32})(out=x)


def test_the_profile_has_each_event_and_totals():
    with xp.profile(wait=True) as run:
        x = xp.asarray(np.ones(1000, "float32"))
        for _ in range(3):
            (x + x).numpy()
    totals = {(each.kind, each.name): each for each in run.totals()}
    assert totals["kernel", "add"].calls == 3
    assert totals["kernel", "add"].device_seconds > 0
    assert (totals["upload", ""].nbytes, totals["download", ""].nbytes) == (4000, 12000)
    assert "kernel add" in run.table()
