"""corpora/crypto: published test vectors, and what `check` says of each program."""

import hashlib
import re
from random import Random

import pytest
from helpers import CRYPTO, marked_lines, write

import revizor_rtl


def output(name, symbol, **inputs):
    """Run a program of the corpus, with these of its arrays replaced."""
    text = (CRYPTO / name).read_text()
    for array, content in inputs.items():
        array_text = f"uint8_t {array}[{len(content)}] = {{{', '.join(map(str, content))}}};"
        text, count = re.subn(rf"^uint8_t {array}\[\d+\] =[^;]*;", array_text, text, flags=re.M)
        assert count == 1
    return revizor_rtl.run(write(name, text), "isa", dump=[symbol])["memory"][symbol]


@pytest.mark.parametrize(
    ("name", "symbol", "expected"),
    [
        ("poly1305.c", "tag", "a8061dc1305136c6c22b8baf0c0127a9"),
        ("sha256.c", "digest", "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1"),
        ("x25519.c", "shared", "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552"),
        ("aes.c", "ciphertext", "69c4e0d86a7b0430d8cdb78070b4c55a"),
        ("modexp.c", "plaintext", (5234673).to_bytes(4, "little").hex()),
    ],
)
def test_published_vector(name, symbol, expected):
    assert output(name, symbol) == expected


def test_x25519_ignores_the_points_top_bit_as_in_the_second_vector():
    scalar = bytes.fromhex("4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d")
    point = bytes.fromhex("e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493")
    expected = "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957"
    assert output("x25519.c", "shared", scalar=scalar, point=point) == expected


@pytest.mark.parametrize("length", [3, 55, 64, 200])
def test_sha256_pads_like_hashlib(length):
    message = Random(length).randbytes(length)
    assert output("sha256.c", "digest", message=message) == hashlib.sha256(message).hexdigest()


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (b"\xff" * 32, b"\xff" * 79),
        (b"\2".ljust(32, b"\0"), b"\xff" * 16),
        (bytes(range(32)), b"x"),
    ],
)
def test_poly1305_carries_like_its_definition(key, message):
    r, total = int.from_bytes(key[:16], "little") & 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF, 0
    for at in range(0, len(message), 16):
        total = (total + int.from_bytes(message[at : at + 16] + b"\1", "little")) * r % (2**130 - 5)
    tag = (total + int.from_bytes(key[16:], "little")) % 2**128
    assert output("poly1305.c", "tag", key=key, message=message) == tag.to_bytes(16, "little").hex()


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("chacha20.c", "key,plaintext"),
        ("poly1305.c", "key,message"),
        ("sha256.c", "message"),
        ("x25519.c", "scalar,point"),
    ],
)
def test_constant_time_code_is_secure_in_one_pass_without_the_solver(name, secret):
    report = revizor_rtl.check(CRYPTO / name, "ct-seq", secret=[secret])
    assert (report["verdict"], report["bounded"], report["notes"]) == ("secure", False, [])
    length = revizor_rtl.run(CRYPTO / name, "isa")["instructions"]
    assert (report["instructions"], report["queries"]) == (length, 0)


@pytest.mark.parametrize(
    ("name", "secret", "exposes"),
    [("aes.c", "key", "address"), ("modexp.c", "exponent", "outcome")],
)
def test_leaky_code_leaks_at_the_marked_lines(name, secret, exposes):
    leaks = revizor_rtl.check(CRYPTO / name, "ct-seq", secret=[secret])["leaks"]
    found = {(leak["file"], leak["line"], leak["exposes"]) for leak in leaks}
    assert found == {(name, line, exposes) for line in marked_lines(CRYPTO / name)}
