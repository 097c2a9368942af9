import numpy as np
import pyopencl as cl
import pytest

from tests.support import launch
from tests.support.building import read_binary
from weftcl.compiler.llvm import toolchain
from weftcl.service.errors import InvalidBinary

OLD_STYLE = """
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %image, i32 %sampler, ptr addrspace(1) %out) {
  %pixel = call spir_func <4 x i32> @_Z11read_imagei11ocl_image2d11ocl_samplerDv2_i(
      ptr addrspace(1) %image, i32 %sampler, <2 x i32> <i32 7, i32 0>)
  %green = extractelement <4 x i32> %pixel, i32 1
  call spir_func i32 @_Z10atomic_addPVU3AS1ii(ptr addrspace(1) %out, i32 %green)
  ret void
}
declare spir_func <4 x i32> @_Z11read_imagei11ocl_image2d11ocl_samplerDv2_i(
    ptr addrspace(1), i32, <2 x i32>)
declare spir_func i32 @_Z10atomic_addPVU3AS1ii(ptr addrspace(1), i32)

!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2, !3, !4, !5}
!1 = !{!"kernel_arg_addr_space", i32 1, i32 0, i32 1}
!2 = !{!"kernel_arg_access_qual", !"read_only", !"none", !"none"}
!3 = !{!"kernel_arg_type", !"image2d_t", !"sampler_t", !"int*"}
!4 = !{!"kernel_arg_type_qual", !"", !"", !"volatile"}
!5 = !{!"kernel_arg_base_type", !"image2d_t", !"sampler_t", !"int*"}
"""


SHIFTS = """
target triple = "spir64-unknown-unknown"

define spir_kernel void @k(ptr addrspace(1) %out) {
  %count = load i32, ptr addrspace(1) %out
  %far = or i32 %count, 32
  %left = shl i32 1, %far
  %right = lshr i32 %left, 33
  store i32 %right, ptr addrspace(1) %out
  ret void
}

!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2, !3, !4, !5}
!1 = !{!"kernel_arg_addr_space", i32 1}
!2 = !{!"kernel_arg_access_qual", !"none"}
!3 = !{!"kernel_arg_type", !"int*"}
!4 = !{!"kernel_arg_type_qual", !""}
!5 = !{!"kernel_arg_base_type", !"int*"}
"""


def assemble(triple, text=OLD_STYLE):
    arguments = ["-cc1", "-triple", triple, "-x", "ir", "-w", "-emit-llvm-bc", "-o", "-", "-"]
    return toolchain.pipe(arguments, text.encode())


def test_shift_counts_are_taken_modulo_the_width(context, queue):
    program = cl.Program(context, context.devices, [assemble("spir64-unknown-unknown", SHIFTS)])
    out = np.int32([5])
    launch(queue, program.build("-x spir").k, 1, None, out)
    assert out[0] == 16


def test_old_images_samplers_and_names_work(context, queue):
    program = cl.Program(context, context.devices, [assemble("spir64-unknown-unknown")])
    program.build("-x spir -spir-std=1.2")
    image = cl.image_from_array(context, np.arange(8, dtype=np.int32).reshape(1, 2, 4), 4)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    out = np.zeros(1, np.int32)
    launch(queue, program.k, 10, None, image, sampler, out)
    assert out[0] == 50


def test_other_bitcode_is_refused():
    for data in (assemble("spir-unknown-unknown"), assemble("spir64-unknown-unknown")[:-100]):
        with pytest.raises(InvalidBinary, match="spir64"):
            read_binary(data)
