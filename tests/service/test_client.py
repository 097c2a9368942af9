"""The driver's readers and its contest, under AddressSanitizer and UBSan. See client.cpp."""

import itertools
import random
import shutil
from pathlib import Path

import pytest

from tests.support import run_process
from tests.support.building import build, generate
from weftcl.driver.build import library
from weftcl.protocol.encoding import digest, encode
from weftcl.protocol.kernel import Variant
from weftcl.protocol.messages import Offer, Supply

MS = 1_000_000
SOURCE = """
constant int table[] = {1, 2};
kernel void k(global int *out, int n, char c) {
    int copy[300];
    for (int i = 0; i < n; i++) copy[i] = out[i];
    *out = table[c] + copy[c];
}
kernel void other(read_only image2d_t image, sampler_t sampler, local int *shared) {}
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    if not shutil.which("g++"):
        pytest.skip("needs g++")
    folder = tmp_path_factory.mktemp("client")
    library.generate(folder)
    options = ["-std=c++20", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    includes = [f"-I{library.DRIVER}", f"-I{folder}"]
    source, program = Path(__file__).with_name("client.cpp"), folder / "client"
    run_process(["g++", *options, *includes, source, "-o", program, "-ldl"], timeout=600).check()
    return lambda *words: run_process([program, *map(str, words)]).check().stdout.split()


def test_damaged_messages_code_and_binaries_are_read_safely(client, tmp_path):
    binary = build(SOURCE)
    offer = Offer(Variant(local_size=(8, 1, 1), integers=((1, 5), (2, 2**40))), 1, b"key")
    (tmp_path / "supply").write_bytes(encode(Supply(offer, (generate(binary),))))
    (tmp_path / "binary").write_bytes(binary.stored)
    accepted = client("fuzz", 1, 4000, tmp_path / "supply", tmp_path / "binary")
    assert all(100 < int(count) < 3900 for count in accepted)


@pytest.mark.parametrize("number", [0, 2**31 - 1, 2**31, 2**45 - 1, 2**45, 2**64 - 1])
def test_both_sides_encode_and_digest_alike(client, tmp_path, number):
    variant = Variant(integers=((0, number),), check="races", width=4)
    encoded = encode(Supply(Offer(variant, 1, bytes(number % 257)), notice="é"))
    (tmp_path / "supply").write_bytes(encoded)
    assert client("echo", tmp_path / "supply") == [digest(encoded).hex()]


@pytest.mark.parametrize(
    ("slowness", "outcome"), [(0.5, "rival 4"), (0.95, "favourite 4"), (3, "favourite 2")]
)
def test_steady_launches_settle_a_contest_soon(client, slowness, outcome):
    assert client("contest", slowness, *[MS] * 20) == outcome.split()


def test_brief_first_launches_settle_nothing(client):
    assert client("contest", 0.2, *[MS // 100] * 200) == []


def test_a_long_loss_is_not_repeated(client):
    assert client("contest", 2, *[1000 * MS] * 5) == ["favourite", "1"]


@pytest.mark.parametrize("cycle", [(1, 9), (9, 1), (1, 1, 9), (1, 9, 9, 1), (9, 1, 1, 9)])
def test_passes_of_unequal_work_favour_no_slower_rival(client, cycle):
    times = itertools.islice(itertools.cycle([MS * n for n in cycle]), 300)
    assert client("contest", 1.2, *times)[0] == "favourite"


def test_noise_seldom_favours_a_slower_rival(client):
    rng = random.Random(0)
    games = [[MS * rng.lognormvariate(0, 1) for _ in range(300)] for _ in range(40)]
    assert sum("rival" in client("contest", 1.2, *times) for times in games) <= 3
