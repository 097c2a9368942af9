import pytest

from weftcl.compiler import operations
from weftcl.compiler.llvm.processor import resolve
from weftcl.protocol.features import features_of
from weftcl.protocol.kernel import Variant
from weftcl.protocol.processor import host_target
from weftcl.protocol.program import Source
from weftcl.service import options


@pytest.mark.parametrize("check", ["default", "races"])
def test_a_row_of_work_items_stays_a_row_of_lanes(check):
    """A finding names all three ids, though the kernel asks for one."""
    source = b"kernel void k(global float *x) { x[get_global_id(0)] = exp(x[get_global_id(0)]); }"
    target = resolve(host_target())
    given = Source(source), options.for_compiler([]), features_of(target)
    program, *_ = operations.translate(*given, "executable")
    variant = Variant(check=check)
    code = operations.generate(program.bitcode, False, program.kernels[0], target, variant)
    assert code.width > 1
    assert "dimension" not in code.remarks
    assert (code.free_tile or (1, 1, 1))[1:] == (1, 1)
