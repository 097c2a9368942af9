"""vload and vstore, their half forms, asynchronous copies and generic pointers."""

import numpy as np
import pytest

from tests.compiler.builtins import kit, rounding
from tests.support import run_kernel

ITEMS = 21


@pytest.mark.parametrize(
    ("type", "width", "options"),
    [("char", 16, ""), ("half", 3, kit.C3), ("float", 3, "-cl-std=CL1.1"), ("double", 2, kit.C3)],
)
def test_unaligned_vectors_pass_through_every_address_space(queue, type, width, options):
    source = f"""{kit.PRELUDE}
        kernel void relay(constant {type} *in, global {type} *middle, global {type} *out) {{
            size_t i = get_global_id(0);
            local {type} shared[{ITEMS * width + 1}];
            {type} own[{width + 1}];
            vstore{width}(vload{width}(i, in + 1), i, shared + 1);
            vstore{width}(vload{width}(i, shared + 1), 0, own + 1);
            vstore{width}(vload{width}(0, own + 1), i, middle + 1);
            vstore{width}(vload{width}(i, middle + 1), i, out + 1);
        }}"""
    given = (np.arange(ITEMS * width + 2) % 100 + 1).astype(kit.TYPES[type])
    middle, out = np.zeros((2, given.size), given.dtype)
    run_kernel(queue, source, ITEMS, ITEMS, given, middle, out, options=options)
    given[[0, -1]] = 0
    np.testing.assert_array_equal(middle, given)
    np.testing.assert_array_equal(out, given)


@pytest.mark.overloads(["float", "double", "float"], widths=(1, 3, 4))
@pytest.mark.parametrize("aligned", ["", "a"])
def test_half_forms_need_no_extension(queue, type, width, aligned):
    n, modes = kit.suffix(width), ("", *rounding.MODES)
    name = f"{aligned if n else ''}_half{n}"
    x = rounding.near_boundaries(type).reshape(-1, width)
    step = 4 if aligned and width == 3 else width
    halves = np.full((len(modes), len(x), step), 7, np.float16)
    back = np.zeros(x.shape, np.float32)
    stores = "".join(
        f"vstore{name}{mode}(x, i, halves + {row * halves[0].size});"
        for row, mode in enumerate(modes)
    )
    source = f"""
        kernel void narrow(global {type} *xs, global half *halves, global float *back) {{
            size_t i = get_global_id(0);
            {type}{n} x = {f"vload{n}(i, xs)" if n else "xs[i]"};
            {stores}
            float{n} wide = vload{name}(i, halves);
            {f"vstore{n}(wide, i, back)" if n else "back[i] = wide"};
        }}"""
    run_kernel(queue, source, len(x), None, x, halves, back)
    for stored, mode in zip(halves, modes, strict=True):
        kit.assert_same(stored[:, :width], rounding.to_float(x, "half", mode), f"vstore{mode}")
    kit.assert_same(back, halves[0, :, :width].astype(np.float32), "vload")
    assert (halves[:, :, width:] == 7).all()


@pytest.mark.parametrize(
    ("type", "words", "options"), [("int", 1, ""), ("float3", 4, kit.C3), ("short4", 2, "")]
)
def test_asynchronous_copies(queue, type, words, options):
    source = f"""
        kernel void copy(global {type} *in, global {type} *spread, global {type} *packed) {{
            local {type} whole[50], gathered[16];
            size_t group = get_group_id(0);
            prefetch(in, 50);
            event_t events[2];
            events[0] = async_work_group_copy(whole, in + 50 * group, 50, 0);
            events[1] = async_work_group_strided_copy(gathered, in + 50 * group, 16, 3, 0);
            wait_group_events(2, events);
            event_t out = async_work_group_strided_copy(spread + 100 * group, whole, 50, 2, 0);
            out = async_work_group_copy(packed + 16 * group, gathered, 16, out);
            wait_group_events(1, &out);
        }}"""
    given = kit.random_bits("int", 3 * 50 * words).reshape(3, 50, words)
    spread, packed = np.zeros((3, 100, words), np.int32), np.zeros((3, 16, words), np.int32)
    run_kernel(queue, source, (9, 7), (3, 7), given, spread, packed, options=options)
    np.testing.assert_array_equal(spread[:, ::2], given)
    np.testing.assert_array_equal(spread[:, 1::2], 0)
    np.testing.assert_array_equal(packed, given[:, :48:3])


def test_generic_pointers_know_their_address_space(queue):
    source = """
        kernel void tell(global int4 *out, global int *far) {
            local int near[1];
            int own[1];
            size_t i = get_global_id(0);
            int *p = i % 3 == 0 ? (int *)far : i % 3 == 1 ? (int *)near : (int *)own;
            out[i] = (int4)(to_global(p) == far, to_local(p) == near, to_private(p) == own,
                            !to_global(p) + !to_local(p) + !to_private(p));
            if (i % 3 < 2) out[i].w += 10 * get_fence(p);
        }"""
    out = np.zeros((ITEMS, 4), np.int32)
    run_kernel(queue, source, ITEMS, None, out, np.zeros(1, np.int32), options=kit.C3)
    assert out.tolist() == [[1, 0, 0, 22], [0, 1, 0, 12], [0, 0, 1, 2]] * (ITEMS // 3)
