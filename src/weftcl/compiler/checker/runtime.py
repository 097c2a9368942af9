"""The functions that checked code calls, as LLVM text. protocol/checks.py has the ledger."""

from weftcl.protocol.checks import HEADER, RECORD

_LEDGER = "ptr addrspace(1)"
_ONLY_LEDGER = "noinline nounwind willreturn memory(argmem: readwrite)"
# Workers may report at once. Keeping the lowest work-item makes the finding the same in each run.
RUNTIME = f"""
define internal void @weft_report({_LEDGER} %ledger, i32 %site, i64 %x, i64 %y, i64 %z, \
i64 %offset, i32 %allocation, i32 %other_site, i32 %other_item) cold {_ONLY_LEDGER} {{
  %records = getelementptr i8, {_LEDGER} %ledger, i64 {HEADER.size - RECORD.size}
  %record = getelementptr [{RECORD.size} x i8], {_LEDGER} %records, i32 %site
  %lock = getelementptr i64, {_LEDGER} %record, i64 1
  %item = getelementptr i64, {_LEDGER} %record, i64 2
  %with_x = insertelement <3 x i64> poison, i64 %x, i32 0
  %with_y = insertelement <3 x i64> %with_x, i64 %y, i32 1
  %mine = insertelement <3 x i64> %with_y, i64 %z, i32 2
  %may_replace = call i1 @weft_is_lowest({_LEDGER} %record, <3 x i64> %mine)
  br i1 %may_replace, label %wait, label %repeat
repeat:
  atomicrmw add {_LEDGER} %record, i64 1 monotonic, align 8
  ret void
wait:
  %was_locked = atomicrmw xchg {_LEDGER} %lock, i64 1 acquire, align 8
  %is_ours = icmp eq i64 %was_locked, 0
  br i1 %is_ours, label %locked, label %wait
locked:
  %replaces = call i1 @weft_is_lowest({_LEDGER} %record, <3 x i64> %mine)
  br i1 %replaces, label %replace, label %unlock
replace:
  store <3 x i64> %mine, {_LEDGER} %item, align 8
  %to_offset = getelementptr i64, {_LEDGER} %record, i64 5
  store i64 %offset, {_LEDGER} %to_offset, align 8
  %to_allocation = getelementptr i32, {_LEDGER} %record, i64 12
  store i32 %allocation, {_LEDGER} %to_allocation, align 4
  %to_other_site = getelementptr i32, {_LEDGER} %record, i64 13
  store i32 %other_site, {_LEDGER} %to_other_site, align 4
  %to_other_item = getelementptr i32, {_LEDGER} %record, i64 14
  store i32 %other_item, {_LEDGER} %to_other_item, align 4
  br label %unlock
unlock:
  atomicrmw add {_LEDGER} %record, i64 1 release, align 8
  store atomic i64 1, {_LEDGER} %ledger release, align 8
  store atomic i64 0, {_LEDGER} %lock release, align 8
  ret void
}}

define internal i1 @weft_is_lowest({_LEDGER} %record, <3 x i64> %mine) {{
  %count = load atomic i64, {_LEDGER} %record acquire, align 8
  %item = getelementptr i64, {_LEDGER} %record, i64 2
  %kept = load <3 x i64>, {_LEDGER} %item, align 8
  %below = icmp ult <3 x i64> %mine, %kept
  %above = icmp ugt <3 x i64> %mine, %kept
  %below_bits = bitcast <3 x i1> %below to i3
  %above_bits = bitcast <3 x i1> %above to i3
  %is_lower = icmp ugt i3 %below_bits, %above_bits
  %is_first = icmp eq i64 %count, 0
  %is_lowest = or i1 %is_first, %is_lower
  ret i1 %is_lowest
}}

define internal i1 @weft_is_in_svm({_LEDGER} %ledger, i64 %address, i64 %bytes) noinline nounwind {{
entry:
  %to_list = getelementptr i64, {_LEDGER} %ledger, i64 1
  %list = load {_LEDGER}, {_LEDGER} %to_list, align 8
  %to_length = getelementptr i64, {_LEDGER} %ledger, i64 2
  %length = load i64, {_LEDGER} %to_length, align 8
  br label %search
search:
  %first = phi i64 [0, %entry], [%next_first, %halve]
  %count = phi i64 [%length, %entry], [%next_count, %halve]
  %is_one = icmp ule i64 %count, 1
  br i1 %is_one, label %found, label %halve
halve:
  %half = lshr i64 %count, 1
  %middle = add i64 %first, %half
  %to_middle = getelementptr [2 x i64], {_LEDGER} %list, i64 %middle
  %middle_start = load i64, {_LEDGER} %to_middle, align 8
  %is_behind = icmp uge i64 %address, %middle_start
  %next_first = select i1 %is_behind, i64 %middle, i64 %first
  %next_count = sub i64 %count, %half
  br label %search
found:
  %to_start = getelementptr [2 x i64], {_LEDGER} %list, i64 %first
  %start = load i64, {_LEDGER} %to_start, align 8
  %to_size = getelementptr i64, {_LEDGER} %to_start, i64 1
  %size = load i64, {_LEDGER} %to_size, align 8
  %offset = sub i64 %address, %start
  %room = sub i64 %size, %offset
  %starts_inside = icmp ult i64 %offset, %size
  %fits = icmp ule i64 %bytes, %room
  %is_inside = and i1 %starts_inside, %fits
  ret i1 %is_inside
}}
"""
NAMES = ("weft_report", "weft_is_in_svm")
