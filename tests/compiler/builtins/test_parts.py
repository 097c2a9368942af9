"""A kernel loads only the parts of the library that it reaches."""

from pathlib import Path

from weftcl.compiler import builtins


def parts_for(*names):
    return [Path(path).stem for path in builtins.libraries_for(names)]


def test_a_plain_kernel_loads_one_part():
    assert parts_for("_Z13get_global_idj", "_Z12get_local_idj", "a_name_of_the_program") == [
        "work_item"
    ]


def test_a_part_comes_before_those_that_it_calls():
    parts = parts_for("_Z15vstore_half_rtzfmPU3AS1Dh")
    assert parts == ["load_store_half", "to_half"]
