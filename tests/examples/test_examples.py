import shutil
import struct
import sys
import zlib

import numpy as np
import pytest

from tests.support import ROOT, run_process

EXAMPLES = ROOT / "examples"


def read_png(data):
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    chunks, at = {}, 8
    while at < len(data):
        (length,) = struct.unpack_from(">I", data, at)
        body = data[at + 4 : at + 8 + length]
        assert struct.unpack_from(">I", data, at + 8 + length) == (zlib.crc32(body),)
        chunks[body[:4]] = body[4:]
        at += 12 + length
    assert list(chunks) == [b"IHDR", b"IDAT", b"IEND"]
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    return rows[:, 1:].reshape(height, width, 3)


def julia_colours(width, height):
    y, x = np.indices((height, width))
    z = ((x - (width - 1) / 2) + 1j * (y - (height - 1) / 2)) * 3.2 / width
    steps = np.zeros(z.shape)
    for _ in range(500):
        live = abs(z) < 16
        z[live] = z[live] ** 2 + (-0.8 + 0.156j)
        steps += live
    quick = steps < 30  # Rounding decides the fate of points that stay longer.
    depth = np.sqrt(steps[quick] + 4 - np.log2(np.log2(abs(z[quick]) ** 2)))
    return quick, 255 * (0.5 - 0.5 * np.cos(0.3 * depth[:, None] + [-0.5, 0, 0.6]))


def test_julia_draws_the_set(device, tmp_path):
    command = [sys.executable, EXAMPLES / "julia.py", "--size", "161", "100"]
    outcome = run_process(command, cwd=tmp_path, env={"PYOPENCL_CTX": device.platform.name})
    assert device.platform.name in outcome.check().stdout
    pixels = read_png((tmp_path / "julia.png").read_bytes())
    quick, colours = julia_colours(161, 100)
    np.testing.assert_allclose(pixels[quick], colours, atol=2)


def test_primes_counts_them_from_c(tmp_path):
    if not shutil.which("cc") or run_process(["cc", "-E", "-xc", "-includeCL/cl.h", "-"]).status:
        pytest.skip("needs cc and the OpenCL headers")
    program = tmp_path / "primes"
    run_process(
        ["cc", "-Wall", "-Werror", EXAMPLES / "primes.c", "-o", program, "-lOpenCL"]
    ).check()
    outcome = run_process([sys.executable, "-m", "weftcl", "run", "--only", "--", program])
    assert outcome.check().stdout == "78498 primes below 1000000, counted on WeftCL\n"
