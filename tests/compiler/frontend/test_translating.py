import pytest

from tests.support.building import build, compile, link, result_of, storing
from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend import clang
from weftcl.compiler.llvm import bitcode
from weftcl.protocol.features import C_VERSIONS, CPU
from weftcl.protocol.launch import HEADER_BYTES
from weftcl.protocol.program import Source
from weftcl.service import options


def failure(step, *arguments):
    with pytest.raises(BuildError) as caught:
        step(*arguments)
    return str(caught.value)


@pytest.mark.parametrize(
    ("line", "message", "culprit"),
    [
        ("kernel void k() { oops; }", "use of undeclared identifier 'oops'", "oops"),
        ("int f(); kernel void k() { f(); }", "undefined function 'f'", "f(); }"),
        ("extern constant int c; kernel void k(global int *o) { *o = c; }", "variable 'c'", "c; }"),
        (
            "void f(int *o) { if (*o) f(o + 1); *o = 1; } kernel void k(long o) { f((int *)o); }",
            "call of 'f' is recursive",
            "f(o + 1)",
        ),
        ('kernel void k() { __asm__("mov.u32 %r1, 0;"); }', "inline assembly", "__asm__"),
        (
            "kernel void k(global long *o) { *o = (long)__builtin_return_address(0); }",
            "llvm.returnaddress",
            "__builtin",
        ),
    ],
)
def test_an_error_has_file_line_and_caret(line, message, culprit):
    heading, quoted, caret = failure(build, f"// first\r\n{line}").splitlines()[:3]
    assert heading.startswith(f"<source>:2:{line.index(culprit) + 1}: error: ")
    assert message in heading
    assert quoted[caret.index("^") :].startswith(culprit)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (
            storing("f(*out)", "int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); }"),
            "recursive",
        ),
        (storing("*(int *)__builtin_alloca(*out)"), "size is not a constant"),
        ("constant char big[1 << 29] = {1};", "variables take 536870912 bytes"),
        ("void f() { int a[1 << 24]; } kernel void k() { f(); }", "bytes of private memory"),
        ("global char big[1 << 29];", "variables take 536870912 bytes"),
        ("#pragma clang __debug crash", "clang was ended by signal"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_run_is_refused(source, words):
    assert words in failure(build, source, "-cl-std=CL3.0")


def test_sources_as_people_pass_them_build_cleanly():
    unused = "int nowhere(); int unused() { return nowhere(); }"
    source = storing("twice(sizeof(name))", f"{unused} inline int twice(int x) {{ return 2 * x; }}")
    binary = build(f'\ufeffconstant char name[] = "@k é";\r\n{source}\0')
    assert (binary.log, result_of(binary)) == ("", 12)


def test_warnings_reach_the_log_and_obey_options():
    assert "<source>:1:2: warning: careful" in compile("#warning careful").log
    assert compile("#warning careful", "-w").log == ""
    assert "error: careful" in failure(compile, "#warning careful", "-Werror")


@pytest.mark.parametrize("version", C_VERSIONS)
def test_macros_agree_with_the_device(version):
    major, minor = version
    names = [*CPU.extensions, *(CPU.c_features if major == 3 else ())]
    conditions = [
        *names,
        *("__IMAGE_SUPPORT__", "__FAST_RELAXED_MATH__", "__OPENCL_VERSION__ == 310"),
        *(f"__OPENCL_C_VERSION__ == {major}{minor}0", "!defined(__opencl_c_pipes)"),
    ]
    source = "".join(f"#if !({each})\n#error {each}\n#endif\n" for each in conditions)
    assert compile(source, f"-cl-std=CL{major}.{minor} -cl-fast-relaxed-math").log == ""


def test_kernels_are_described():
    (kernel,) = build("""
        typedef struct { char c; double d; } Pair;
        typedef sampler_t Sampling;
        int deep(int i) { int a[1000]; return a[i]; }
        __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(uint4)))
        kernel void k(char c, float3 v, Pair pair, global const int *restrict in, local int *shared,
                      write_only image2d_t image, Sampling sampler) {
            local short tile[10];
            tile[0] = deep(0) + deep(1);
        }""").kernels
    slots = [(each.kind, each.offset - HEADER_BYTES, each.size) for each in kernel.arguments]
    assert slots == [
        *(("value", 0, 1), ("value", 16, 16), ("value", 32, 16), ("global", 48, 8)),
        *(("local", 56, 8), ("image", 64, 48), ("sampler", 112, 8)),
    ]
    assert [each.name for each in kernel.arguments if each.is_integer] == ["c"]
    assert kernel.arguments[3][4:6] == ("int*", ("restrict", "const"))
    assert kernel.arguments[5].access == "write_only"
    assert kernel.attributes == "reqd_work_group_size(4,2,1) vec_type_hint(uint4)"
    assert (kernel.required_local_size, kernel.local_bytes) == ((4, 2, 1), 20)
    assert 4000 <= kernel.private_bytes < 4300
    assert kernel.uniform_groups


def test_embedded_headers_come_before_files_and_write_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.h").write_text("#error the file was read")
    headers = [
        ("a.h", b"#include <sub/b.h>"),
        ("a.h", b"#error the second of a name was read"),
        ("sub/b.h", b'#include "c.h"\n#include "../../up.h"'),
        ("sub/c.h", b"#define C 5"),
        ("../up.h", b"#define UP 20"),
    ]
    assert result_of(link(compile(storing("C + UP", '#include "a.h"'), "", headers))) == 25
    assert [path.name for path in tmp_path.iterdir()] == ["a.h"]
    assert not (tmp_path.parent / "up.h").exists()


def test_objects_and_libraries_link():
    shared = "inline int one() { return 1; } static int own() { return OWN; }"
    helper = compile(f"{shared} int helper() {{ return one() + own(); }}", "-DOWN=10")
    main = compile(storing("helper() + one() + own()", f"{shared} int helper();"), "-DOWN=100")
    library = link(helper, options="-create-library")
    assert library.program.kind == "library"
    assert result_of(link(main, library)) == 112
    assert "undefined function 'helper'" in failure(link, main)
    assert "multiply defined" in failure(link, main, helper, library)


@pytest.mark.parametrize("version", C_VERSIONS)
def test_every_advertised_extension_can_be_enabled_quietly(version):
    source = "".join(f"#pragma OPENCL EXTENSION {name} : enable\n" for name in CPU.extensions)
    assert compile(source, "-Werror -cl-std=CL{}.{}".format(*version)).log == ""


@pytest.mark.parametrize("name", ["cl_khr_mipmap_image", "made_up"])
def test_enabling_an_extension_that_the_device_lacks_is_reported(name):
    source = (
        f"#pragma OPENCL EXTENSION cl_khr_icd : enable\n#pragma OPENCL EXTENSION {name} : enable"
    )
    assert compile(source).log.startswith("<source>:2:26: warning: ")
    assert name in failure(compile, source, "-Werror")


def test_an_executable_keeps_nothing_that_no_kernel_reaches():
    unused = "".join(f"int unused{n}(int x) {{ return x * {n}; }}\n" for n in range(200))
    sizes = [len(build(storing(1, before)).stored) for before in ("", unused)]
    assert sizes[1] < sizes[0] + 100


def test_a_binary_keeps_every_byte_of_its_constants():
    values = [*range(256), 92, 92, 53, 67, 92, 34]
    table = f"__attribute__((used)) constant uchar table[] = {{{str(values)[1:-1]}}};"
    summing = "int sum() { int s = 0; for (int i = 0; i < 262; i++) s += i * table[i]; return s; }"
    linked = link(compile(storing("sum()", table + summing)))
    assert result_of(linked) == sum(n * value for n, value in enumerate(values))


def test_a_library_that_no_kernel_calls_stays_out_of_the_binary():
    library = "".join(f"int unused{n}(int x) {{ return x * {n} + 1; }}\n" for n in range(200))
    assert len(build(storing("1", library)).stored) < 2 * len(build(storing("1")).stored)


@pytest.mark.parametrize(
    ("before", "options", "value"),
    [
        ("", "", 2),
        ("int min(int a, int b) { return a + b; }", "", 5),
        ("#define min(a, b) (a * b)\n", "", 6),
        ("", "-Dmin=max", 3),
    ],
)
def test_a_builtin_with_many_calls_means_what_it_does_with_few(before, options, value):
    many = build(storing(" + ".join(["min(2, 3)"] * 150), before), options)
    assert (result_of(many), many.log) == (150 * value, "")


@pytest.mark.parametrize(
    ("start", "is_kept"),
    [
        ("", True),
        ("constant char t[] = __TIME__;", False),
        ("uint log2(uint x) { return x; }", False),
    ],
)
def test_a_large_sources_bitcode_comes_from_a_twin_only_if_it_must_be_the_same(start, is_kept):
    text = f"{start} kernel void k(global float *x) {{ *x = log2(*x); }} //{'.' * 2**16}"
    parsed = options.for_compiler([])
    done = clang.translate(Source(text.encode()), parsed, CPU, lambda _: None, has_idle_cores=True)
    assert (done.bitcode is not None) == is_kept
    if is_kept:
        assert (
            bitcode.read_own(done.bitcode).partition("\ndefine")[2]
            == done.text.partition("\ndefine")[2]
        )
