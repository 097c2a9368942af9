"""Draw a Julia set with pyopencl, and save it as a PNG file.

    python examples/julia.py julia.png

pyopencl finds WeftCL when both are in one environment. PYOPENCL_CTX picks another platform.
"""

import argparse
import os
import struct
import time
import zlib
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void julia(global uchar *rgb, float2 c, int limit)
{
    int x = get_global_id(0), width = get_global_size(0);
    int y = get_global_id(1), height = get_global_size(1);
    float2 z = (float2)(x - 0.5f * (width - 1), y - 0.5f * (height - 1)) * (3.2f / width);

    int steps = 0;
    for (; steps < limit && dot(z, z) < 256.0f; steps++)
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;

    float3 colour = 0.0f;
    if (steps < limit) {
        // How far z overshot gives a fraction of a step, which removes the bands.
        float depth = sqrt(steps + 4.0f - log2(log2(dot(z, z))));
        colour = 0.5f - 0.5f * cos(0.3f * depth + (float3)(-0.5f, 0.0f, 0.6f));
    }
    vstore3(convert_uchar3_sat(255.0f * colour), y * width + x, rgb);
}
"""


def draw(queue, width, height):
    kernel = cl.Kernel(cl.Program(queue.context, SOURCE).build(), "julia")
    pixels = np.empty((height, width, 3), np.uint8)
    buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, pixels.nbytes)
    kernel(queue, (width, height), None, buffer, np.float32([-0.8, 0.156]), np.int32(500))
    cl.enqueue_copy(queue, pixels, buffer)
    return pixels


def png(pixels):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    height, width, _ = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)  # each row starts with "no filter"
    chunks = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


def main():
    parser = argparse.ArgumentParser(description="Draw a Julia set.")
    parser.add_argument("file", nargs="?", type=Path, default=Path("julia.png"))
    parser.add_argument("--size", nargs=2, type=int, default=(1600, 1000), metavar=("W", "H"))
    args = parser.parse_args()

    os.environ.setdefault("PYOPENCL_CTX", "WeftCL")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    start = time.perf_counter()
    pixels = draw(queue, *args.size)
    seconds = time.perf_counter() - start
    args.file.write_bytes(png(pixels))
    device = queue.device
    print(
        f"{args.file}: built and drawn in {seconds:.2f} s on {device.platform.name}, {device.name}"
    )


if __name__ == "__main__":
    main()
