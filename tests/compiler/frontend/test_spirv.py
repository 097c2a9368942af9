"""SPIR-V gives the results that its source gives, and what no source makes is right as well."""

from array import array

import numpy as np
import pyopencl as cl
import pytest

from tests.compiler.frontend import spirv_kit as kit
from tests.compiler.support import target
from tests.support import build, launch
from weftcl.compiler import operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.program import general_variant

PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef struct { char tag; float4 value; short rest[3]; } Record;
constant int table[4] = {7, -1, 300, 12};
global int counter = 5;
global int *global place = &counter;
__attribute__((noinline)) int weigh(Record record, int *more) { return record.rest[*more & 1]; }
"""
BODIES = {
    "numbers": """
        int4 v = (int4)(x, -x, x * 3, 7) >> (i & 7);
        int whole;
        float part = frexp(f, &whole);
        out[i] = v.y / (i + 1) + v.z % 5 + (uint)x / 3u + clz(x) + mul_hi(x, x << 20)
               + convert_char_sat(f * 3) + convert_int_rtp(f) + as_int(fmod(f, 0.3f) + sin(part))
               + whole + abs_diff((uint)x, 9u) + upsample((short)x, (ushort)i) + isnan(f)
               + any(v < 0) + as_int(dot((float3)(f, 1, 2), (float3)(3, f, 0.5f))) + rotate(x, i)
               + shuffle(v, (uint4)(i, 1, 0, 2)).x + (int)(double)(half)f + signbit(f)""",
    "memory": """
        Record record = {1, (float4)f, {x, 2, 3}};
        int scratch[8];
        for (int n = 0; n < 8; n++) scratch[n] = x * n;
        switch (x & 7) { case 1: case 2: x += 5; case 3: x *= 2; break; case 6: x = 0; }
        half narrow;
        vstore_half_rtz(f, 0, &narrow);
        out[i] = weigh(record, &i) + scratch[x & 7] + table[i & 3] + *place + vload3(i / 4, in).z
               + as_int(vload_half(0, &narrow)) + (to_global((int *)in) != 0)""",
    "groups": """
        local int tile[32], total;
        event_t copied = async_work_group_copy(tile, in, 32, 0);
        wait_group_events(1, &copied);
        if (get_local_id(0) == 0) total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit((local atomic_int *)&total, x, memory_order_relaxed,
                                  memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[31 - get_local_id(0)] + total + work_group_scan_exclusive_add(x)
               + work_group_broadcast(x, 3) + work_group_any(x > 90) + sub_group_reduce_min(x)
               + sub_group_scan_inclusive_max((uint)x) + get_sub_group_id() * get_num_groups(0)""",
    "extensions": """
        out[i] = sub_group_shuffle_xor(x, 1) + sub_group_ballot(x > 0).x + sub_group_elect()
               + sub_group_rotate(x, 3) + sub_group_clustered_reduce_add(x, 4) + bit_reverse(x)
               + intel_sub_group_shuffle_down(x, i, 2) + work_group_reduce_xor(x)
               + intel_sub_group_block_read2((global uint *)in).y
               + dot(as_char4(x * 99991), as_char4(i * 77777));
        if (x & 1) out[i] += sub_group_non_uniform_scan_exclusive_add(x)""",
}


@pytest.mark.parametrize(
    ("name", "level"), [*((name, "-O2") for name in BODIES), ("memory", "-O0")]
)
def test_a_module_gives_what_its_source_gives(queue, name, level):
    if name == "extensions" and "cl_intel_subgroups" not in queue.device.extensions:
        pytest.skip("the device lacks them")
    source = f"""{PRELUDE}
        kernel void k(global int *in, global int *out) {{
            int i = get_global_id(0), x = in[i];
            float f = x * 0.37f;
            {BODIES[name]};
        }}"""
    given = np.random.default_rng(0).integers(-200, 200, 96, np.int32)
    results = np.zeros((2, 96), np.int32)
    launch(queue, build(queue.context, source, "-cl-std=CL3.0").k, 96, 32, given, results[0])
    read = kit.program(queue.context, kit.from_source(source, level))
    launch(queue, read.k, 96, 32, given, results[1])
    assert results[1].tolist() == results[0].tolist()


def test_arguments_and_attributes_are_described():
    module = kit.from_source("""
        typedef struct { char c; double d; } Pair;
        __attribute__((reqd_work_group_size(4, 2, 1), intel_reqd_sub_group_size(8)))
        kernel void k(char c, float3 v, Pair pair, global int *out, local int *shared,
                      write_only image2d_t image, sampler_t sampler) {
            local short tile[10];
            tile[out[1]] = c;
            out[0] = tile[c];
        }""")
    (kernel,) = kit.executable(module).kernels
    assert [(each.name, each.kind, each.size) for each in kernel.arguments] == [
        *[("c", "value", 1), ("v", "value", 16), ("pair", "value", 16), ("out", "global", 8)],
        *[("shared", "local", 8), ("image", "image", 48), ("sampler", "sampler", 8)],
    ]
    assert (kernel.required_local_size, kernel.sub_group_size) == ((4, 2, 1), 8)
    assert kernel.local_bytes == 20


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_images_of_either_sign(context, queue, dtype):
    suffix = "i" if dtype is np.int8 else "ui"
    module = kit.from_source(f"""
        constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t from, write_only image2d_t to, global int *out) {{
            int x = get_global_id(0);
            out[x] = read_image{suffix}(from, edge, (int2)(x + 1, 0)).y + get_image_width(from);
            write_image{suffix}(to, (int2)(x, 0), read_image{suffix}(from, (int2)(x, 0)).wzyx);
        }}""")
    pixels, out = (np.arange(12) * 23).astype(dtype).reshape(1, 3, 4), np.zeros(3, np.int32)
    images = [cl.image_from_array(context, pixels, 4, mode) for mode in "rw"]
    launch(queue, kit.program(context, module).k, 3, None, *images, out)
    written = np.zeros_like(pixels)
    cl.enqueue_copy(queue, written, images[1], origin=(0, 0), region=(3, 1))
    assert out.tolist() == [value + 3 for value in pixels[0, [1, 2, 2], 1].tolist()]
    assert written.tolist() == pixels[..., ::-1].tolist()


def test_printf(context, queue, capfd):
    source = 'kernel void k(float f) { printf("%s %.1f %v2hld\\n", "a", f, (int2)(1, -2)); }'
    launch(queue, kit.program(context, kit.from_source(source)).k, 1, None, np.float32(2.5))
    assert capfd.readouterr().out == "a 2.5 1,-2\n"


@pytest.mark.filterwarnings("ignore:Pre-build attribute access")
def test_modules_link_with_source_both_ways(context, queue):
    module = kit.from_source("""
        int twice(int x);
        int next(int x) { return x + 1; }
        kernel void k(global int *out) { *out = twice(20); }""")
    source = cl.Program(context, "int next(int); int twice(int x) { return 2 * next(x); }")
    linked = cl.link_program(context, [kit.compiled(context, module), source.compile()])
    out = np.zeros(1, np.int32)
    launch(queue, linked.k, 1, None, out)
    assert out[0] == 42


def run(queue, module, constants=()):
    out = np.zeros(4, np.int32)
    launch(queue, kit.program(queue.context, module, constants).k, 4, None, out)
    return out.tolist()


SPECIALIZED = kit.one_kernel(
    """%size = SizeOf %int %table; %v = CompositeExtract %int %pair 1
    %a = IMul %int %i %v; %b = IAdd %int %a %size; %result = Select %int %on %b %0""",
    """Decorate %count 1 7; Decorate %on 1 8; %count = SpecConstant %int 2
    %on = SpecConstantFalse %bool; %length = SpecConstantOp %int 132 %count %3
    %array = TypeArray %char %length; %pointer = TypePointer 5 %array; %table = Variable %pointer 5
    %int2 = TypeVector %int 2; %both = SpecConstantComposite %int2 %1 %count
    %pair = SpecConstantOp %int2 128 %both %both""",
)


@pytest.mark.parametrize("storage_class", [0, 5], ids=["UniformConstant", "CrossWorkgroup"])
def test_built_ins_in_the_storage_classes_of_older_producers(queue, storage_class):
    declarations = f"""Decorate %sizes 11 31; %sizes_type = TypePointer {storage_class} %long3
        %size_type = TypePointer {storage_class} %long
        %sizes = Variable %sizes_type {storage_class}"""
    code = """%x = AccessChain %size_type %sizes %0; %size = Load %long %x
        %count = UConvert %int %size; %result = IAdd %int %count %i"""
    assert run(queue, kit.one_kernel(code, declarations)) == [4, 5, 6, 7]


def test_an_index_that_is_a_shift_without_signed_wrap(queue):
    code = """%at = ShiftLeftLogical %int %i %0; %place = PtrAccessChain %int_global %out %at
        %old = Load %int %place; %result = IAdd %int %old %3"""
    assert run(queue, kit.one_kernel(code, "Decorate %at 4469")) == [3, 3, 3, 3]


def test_specialization_constants_reach_values_and_types(queue):
    assert operations.specialization_constants(SPECIALIZED) == {7: 4, 8: 1}
    assert run(queue, SPECIALIZED) == [0, 0, 0, 0]
    assert run(queue, SPECIALIZED, [(7, (5).to_bytes(4, "little")), (8, b"\1")]) == [15, 25, 35, 45]
    with pytest.raises(BuildError, match="has 4 bytes for constant 7, not 1"):
        operations.import_spirv(SPECIALIZED, [(7, b"\1")])
    with pytest.raises(BuildError, match="no specialization constant 9"):
        operations.import_spirv(SPECIALIZED, [(9, b"\1")])


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("%x = ISub %int %i %2; %y = SNegate %int %3; %result = SMod %int %x %y", [-2, -1, 0, -2]),
        (
            """%n = ISub %int %i %2; %x = ConvertSToF %float %n; %y = ConvertSToF %float %3
            %rest = FMod %float %x %y; %result = ConvertFToS %int %rest""",
            [1, 2, 0, 1],
        ),
        ("%sum = ISubBorrow %two %i %2; %result = CompositeExtract %int %sum 1", [1, 1, 0, 0]),
        (
            """Switch %i %end 1 %end 2 %other; %never = Label; Branch %end; %end = Label
            %result = Phi %int %3 %start %i %other %0 %never; Branch %last
            %other = Label; Branch %end; %last = Label""",
            [3, 3, 2, 3],
        ),
    ],
)
def test_instructions_that_clang_does_not_write(queue, code, expected):
    assert run(queue, kit.one_kernel(code, "%two = TypeStruct %int %int")) == expected


def test_either_order_of_bytes_and_padding(queue):
    module = kit.one_kernel("%result = IMul %int %i %3")
    swapped = array("I", module + bytes(16))
    swapped.byteswap()
    assert run(queue, swapped.tobytes()) == [0, 3, 6, 9]


def test_what_dpcpp_writes_beyond_the_specifications(queue):
    declarations = """Capability 6146; Capability 5886; Capability 5888
        %debug = ExtInstImport NonSemantic.Shader.DebugInfo.200; %file = String k.cpp
        %row = TypeArray %int %3; %row_local = TypePointer 4 %row
        %any = Undef %int; %unset = ConstantComposite %row %any %any %any
        %int_local = TypePointer 4 %int; %shared = Variable %row_local 4 %unset"""
    code = """%line = ExtInst %void %debug 103 %file %2 %2 %1 %3
        %first = AccessChain %int_local %shared %0; Store %first %3
        LoopControlINTEL 1; Branch %next; %next = Label; %result = Load %int %first"""
    assert run(queue, kit.one_kernel(code, declarations)) == [3, 3, 3, 3]


def test_remarks_name_the_line():
    code = "Line %file 12 3; %x = IMul %int %i %i; %p = PtrAccessChain %int_global %out %x"
    module = kit.one_kernel(f"{code}; %result = Load %int %p; NoLine", "%file = String 'my k.cl'")
    program = kit.executable(module)
    (kernel,) = program.kernels
    variant = general_variant(kernel, 8)
    remarks = operations.generate(program.bitcode, False, kernel, target(), variant).remarks
    assert "my k.cl:12: gather" in remarks


def test_a_counter_that_was_widened_gives_plain_accesses(queue):
    module = kit.from_source("""kernel void k(global int *x, int n) {
        for (int i = get_global_id(0); i < n; i += get_global_size(0)) x[i] += i; }""")
    program = kit.executable(module)
    (kernel,) = program.kernels
    variant = general_variant(kernel, 8)
    remarks = operations.generate(program.bitcode, False, kernel, target(), variant).remarks
    assert "gather" not in remarks
    x = np.zeros(300, np.int32)
    launch(queue, kit.program(queue.context, module).k, 64, None, x, np.int32(299))
    assert x.tolist() == [*range(299), 0]


def test_a_large_module_is_read_kernel_by_kernel(queue):
    chain = "".join(f"%x{n + 1} = IAdd %int %x{n} %1\n" for n in range(4000))
    code = "%result = AtomicIIncrement %int %count %1 %0"
    others = f"""EntryPoint 6 %bad bad; EntryPoint 6 %good good; %none = TypeFunction %void
        %count = Variable %int_global 5 %2; %other = Variable %int_global 5 %3
        %int_local = TypePointer 4 %int; %tile = Variable %int_local 4
        %bad = Function %void 0 %none; %a = Label; %x0 = IAdd %int %lost %1
        {chain} Return; FunctionEnd
        %good = Function %void 0 %none; %b = Label; Store %tile %1; Store %other %0
        Store %count %1; Return; FunctionEnd"""
    program = kit.executable(kit.one_kernel(code, others))
    described = {kernel.name: kernel for kernel in program.kernels}
    assert [described[name].local_bytes for name in ("k", "good")] == [0, 4]
    with pytest.raises(BuildError, match=r"bad OpIAdd at byte .* is not defined"):
        bad = described["bad"]
        operations.generate(program.bitcode, False, bad, target(), general_variant(bad))
    module = kit.one_kernel(code, others.replace("%lost", "%1"))
    built, out = kit.program(queue.context, module), np.zeros(1, np.int32)
    launch(queue, built.good, 1, None)
    launch(queue, built.k, 1, None, out)
    assert out[0] == 1


def test_a_store_that_was_moved_behind_a_branch_is_no_scatter(queue):
    module = kit.from_source("""kernel void k(global int *x, global const int *y, int n) {
        int i = get_global_id(0);
        if (y[i] & 1) x[i + n] = y[i + 1] / n; else x[i + 3 * n] = y[i + 2] % n; }""")
    program, stages = kit.executable(module), {}
    (kernel,) = program.kernels
    passes = PassRunner(observe=stages.__setitem__, strict=True)
    variant = general_variant(kernel, 8)
    code = operations.generate(program.bitcode, False, kernel, target(), variant, passes)
    assert "split_joined_stores" in stages
    assert "scatter" not in code.remarks
    x, y = np.zeros((4, 40), np.int32), np.arange(42, dtype=np.int32) ** 3 // 7
    launch(queue, kit.program(queue.context, module).k, 40, None, x, y, np.int32(40))
    assert x[1].tolist() == np.where(y[:40] & 1, y[1:41] // 40, 0).tolist()
    assert x[3].tolist() == np.where(y[:40] & 1, 0, y[2:] % 40).tolist()
