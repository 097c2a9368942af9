import pytest

from tests.compiler.support import analysed, item_function
from weftcl.compiler.analysis.addresses import Addresses

WIDE = "%w = zext i32 %id to i64\n  "


def strides(index, bits=32):
    """The certain and the likely stride of an int array indexed by the i64 `%i`."""
    body = f"  {index}\n  %p = getelementptr i32, ptr %out, i64 %i\n  store i32 0, ptr %p, align 4"
    function, position = item_function(body + "\n  ret void", ", i32 %n")
    addresses = Addresses(analysed(function, position)[1], position.lane, bits)
    (store,) = (inst for inst in function.instructions() if inst.op == "store")
    return addresses.stride(store), addresses.likely_stride(store)


def narrow(expression):
    return f"%x = {expression}\n  %i = zext i32 %x to i64"


@pytest.mark.parametrize(
    ("index", "stride"),
    [
        (narrow("add i32 %id, %n"), 4),
        (narrow("sub i32 %n, %id"), -4),
        (narrow("xor i32 %id, -1"), -4),
        (narrow("mul i32 %id, 3"), 12),
        (narrow("add i32 %n, 1"), 0),
        (WIDE + "%s = shl i64 %w, 32\n  %i = ashr exact i64 %s, 31", 8),
        (WIDE + "%i = and i64 %w, 4294967295", 4),
    ],
)
def test_certain_strides(index, stride):
    assert strides(index) == (stride, stride)


@pytest.mark.parametrize(
    ("index", "likely"),
    [
        (narrow("xor i32 %id, %n"), 4),
        (narrow("and i32 %id, 255"), 4),
        ("%twice = shl i32 %id, 1\n  " + narrow("and i32 %twice, -128"), 0),
        ("%twice = shl i32 %id, 1\n  " + narrow("and i32 %twice, 126"), 8),
        ("%twice = shl i32 %id, 1\n  " + narrow("and i32 %twice, 14"), None),
        ("%x = trunc i32 %id to i8\n  %i = sext i8 %x to i64", 4),
        (narrow("mul i32 %id, %n"), None),
        (narrow("lshr i32 %id, 1"), None),
        (narrow("lshr i32 %id, %n"), 0),
        ("%row = lshr i32 %id, 9\n  " + narrow("lshr i32 %row, 1"), 0),
        (narrow("lshr i32 %n, %id"), None),
        (narrow("shl i32 %id, %n"), None),
        ("%block = lshr i32 %id, %n\n  " + narrow("shl i32 %block, %n"), 0),
    ],
)
def test_what_may_wrap_or_jump_is_at_best_likely(index, likely):
    assert strides(index) == (None, likely)


def test_a_32_bit_index_may_wrap_in_a_large_buffer():
    assert strides(narrow("add i32 %id, %n"), bits=64)[0] is None


@pytest.mark.parametrize(
    ("start", "may_overlap"), [(15, True), (16, False), (-15, True), (-16, False)]
)
def test_accesses_whose_ranges_lie_apart_do_not_overlap(start, may_overlap):
    body = f"""  %a = and i32 %id, 15
  %low = and i32 %n, 15
  %b = add i32 %low, {start}
  %p = getelementptr i32, ptr %out, i32 %a
  %q = getelementptr i32, ptr %out, i32 %b
  store i32 0, ptr %p, align 4
  store i32 1, ptr %q, align 4
  ret void"""
    function, position = item_function(body, ", i32 %n")
    addresses = Addresses(analysed(function, position)[1], position.lane)
    stores = (inst for inst in function.instructions() if inst.op == "store")
    assert addresses.may_overlap(*stores) == may_overlap
