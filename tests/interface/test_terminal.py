"""No name steers the terminal."""

import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from helpers import COMMAND, ROOT, write

NAME = "a\x1b]0;title\x07\x1b[31m\x9b\r\u202e\udc9bé"
SHOWN = r"a\x1b]0;title\x07\x1b[31m\x9b\r\u202e\udc9bé".encode()


@pytest.mark.parametrize(
    "arguments",
    [
        ["corpus", "list", "corpus"],
        ["corpus", "list", "corpus", "--json"],
        ["reproduce", NAME],
        ["contracts", "ct-seq", NAME],
    ],
    ids=["a result", "beside JSON", "an error", "an error of the command line"],
)
def test_control_characters_are_spelled_out(arguments):
    shutil.copytree(ROOT / "tests/formats/corpus-v1/shift", f"corpus/{NAME}")
    done = subprocess.run([*COMMAND, *arguments], capture_output=True)
    output = done.stdout + done.stderr
    assert SHOWN in output.replace(rb"\x0d", rb"\r")
    assert not re.search("[\x1b\x07\x9b\r\u202e]", output.decode())


def test_so_they_are_beside_live_progress_and_the_printed_command_still_works():
    design = write("a\x1b]0;title\x07.toml", 'extends = "picorv32"')
    ours, theirs = pty.openpty()
    command, output = [*COMMAND, "fuzz", "--design", design, "--seed", "1"], b""
    with subprocess.Popen(
        command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ):
        os.close(theirs)
        with suppress(OSError):  # it ends so
            while more := os.read(ours, 4096):
                output += more
    os.close(ours)
    assert b"\x1b[?25l" in output and rb"Fuzzing a\x1b]0;title\x07" in output
    assert b"\x1b]" not in output and b"\x07" not in output
    words = re.search(r"revizor (reproduce .*)\r", output.decode())[1]
    assert subprocess.call(["bash", "-c", f'"$@" {words}', "bash", *COMMAND]) == 1
