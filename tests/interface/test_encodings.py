"""Text is read alike however it was saved."""

from pathlib import Path

import pytest
from helpers import revizor, write

from revizor_rtl.support.files import decode

TEXT = "# café, 5 €\nnop\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_documented_encoding_gives_the_same_text(encoding, end):
    assert decode(TEXT.replace("\n", end).encode(encoding), Path("f")) == TEXT


def test_a_byte_that_no_such_encoding_has_still_opens():
    assert decode(b"# \x81\nnop", Path("f")).endswith("\nnop")


def test_an_empty_file_is_read_in_silence():
    done = revizor("generate", "-n", 1, "-c", write("empty.yaml", ""))
    assert (done.returncode, done.stderr) == (0, "")
