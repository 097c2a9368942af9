"""Loops in which a work-item waits for another must not run in lock step."""

import pytest

from tests.compiler.support import generate

HEAD = "kernel void k(volatile global int *p, global int *out, int n) { int i = get_global_id(0);"
WAITS = {
    "lock": "while (atomic_cmpxchg(p, 0, 1)); *out += 1; atomic_xchg(p, 0);",
    "ticket": "int t = atomic_inc(p); while (p[1] != t); *out += 1; atomic_inc(p + 1);",
    "semaphore": "while (atomic_dec(p) <= 0) atomic_inc(p); *out += 1; atomic_inc(p);",
    "lock bit": """int old; do old = *p & ~1; while (atomic_cmpxchg(p, old, old | 1) != old);
        *out += 1; atomic_and(p, ~1);""",
    "test, then swap": """int old;
        do old = *p; while (old < 0 || atomic_cmpxchg(p, old, -1) != old);
        atomic_xchg(p, old + 1);""",
    "look-back": """int sum = 0;
        for (int j = i - 1; j >= 0;) { int s = p[j]; if (s) { sum += s; if (s & 1) break; j--; } }
        p[i] = sum | 1;""",
    "dependencies": "for (int j = 0; j < n; j++) while (!p[out[i * n + j]]); p[i] = 1;",
    "patient lock": """for (int j = 0; j < n; j++)
        if (!atomic_xchg(p, 1)) { *out += 1; atomic_xchg(p, 0); break; }""",
    "bound in memory": "for (int j = 0; j < out[i]; j++) if (!*p) out[i]++; *p = 1;",
    "step taken back": "for (int j = 0; j < n; j++) if (atomic_or(p, 0) != i) j--; atomic_inc(p);",
    "address in memory": "while (!p[out[i]]) out[n + i]++; p[i] = 1;",
}
PROGRESS = {
    "retry": "int old; do old = *p; while (atomic_cmpxchg(p, old, max(old, i)) != old);",
    "retry with the answer": """int old = *p, seen;
        do { seen = old; old = atomic_cmpxchg(p, seen, as_int(as_float(seen) + i)); }
        while (old != seen);""",
    "queue": "for (int j; (j = atomic_inc(p)) < n;) out[j] = i;",
    "report": """for (int j = 0; j < n; j++)
        if (out[i + j] == 7 && !(atomic_or(p, 1 << j) & 1 << j)) out[atomic_inc(p + 1)] = i;""",
    "hash table": "int h = i * 77 & n; while (atomic_cmpxchg(p + h, 0, i + 1)) h = h + 1 & n;",
}


@pytest.mark.parametrize("kind", WAITS)
def test_a_wait_runs_one_work_item_at_a_time(kind):
    code = generate(f"{HEAD} {WAITS[kind]} }}", width=8)
    assert "may wait here for another" in code.remarks and "interleaved" not in code.remarks


@pytest.mark.parametrize("kind", PROGRESS)
def test_a_loop_that_makes_progress_is_vectorized(kind):
    assert generate(f"{HEAD} {PROGRESS[kind]} }}", width=8).width == 8


def with_helper(helper, caller):
    """The helper is too large, and called too often, to be inlined."""
    bulk = "v = v * 5 + 1; v ^= v >> 7;" * 100
    return f"""int f(volatile global int *p, global int *out, int *flag, int v) {{
        {bulk} out[get_global_id(0)] = v; {helper}
    }}
    {HEAD} int flag = 0; {"f(p, out, &flag, i);" * 8} {caller} }}"""


@pytest.mark.parametrize(
    ("helper", "caller"),
    [
        ("while (atomic_cmpxchg(p, 0, 1)); atomic_xchg(p, 0); return 0;", ""),
        ("return atomic_cmpxchg(p, 0, 1);", "while (f(p, out, &flag, i)); *p = 0;"),
        ("*flag = atomic_xchg(p, 1); return 0;", "do f(p, out, &flag, i); while (flag); *p = 0;"),
        ("if (*p) *flag = 1; return 0;", "while (!flag) f(p, out, &flag, i);"),
    ],
)
def test_a_wait_is_found_across_a_call(helper, caller):
    assert "may wait here for another" in generate(with_helper(helper, caller), width=8).remarks


@pytest.mark.parametrize(
    ("helper", "caller"),
    [
        ("return atomic_inc(p);", "for (int j = 0; j < n; j++) out[f(p, out, &flag, j)] = j;"),
        ("out[atomic_inc(p)] = v; return v & 1;", "while (f(p, out, &flag, i)) i++;"),
    ],
)
def test_an_atomic_in_a_call_that_decides_no_loop_is_vectorized(helper, caller):
    assert generate(with_helper(helper, caller), width=8).width == 8
