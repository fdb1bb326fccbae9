"""The bytes of a test case: their layout, a seeded stream of them, and mutations.

The inputs, the environments and the program read separate sections, made of records of a fixed
size, so that a small edit changes one class or one statement. Missing bytes read as zero.

    16 records of 8 bytes    the inputs of a class
    16 records of 16 bytes   the environment of a class
    16 bytes                 the program's registers, and the kinds of statement that it favours
    records of 12 bytes      one statement each

AFL++ loads this module into its own Python, so it imports only the standard library.
"""

from random import Random

VERSION = 1
"""Of the generator. It rises whenever some bytes come to mean another case."""

CLASS_RECORDS = 16
INPUT_BYTES, ENVIRONMENT_BYTES, HEADER_BYTES, STATEMENT_BYTES = 8, 16, 16, 12
ENVIRONMENTS_AT = CLASS_RECORDS * INPUT_BYTES
HEADER_AT = ENVIRONMENTS_AT + CLASS_RECORDS * ENVIRONMENT_BYTES
STATEMENTS_AT = HEADER_AT + HEADER_BYTES
MAX_STATEMENTS = 1024
MAX_BYTES = STATEMENTS_AT + MAX_STATEMENTS * STATEMENT_BYTES

_STATEMENT_COUNTS = (16, 32, 48, 64)


def stream(seed: int, index: int, statements: int = 0) -> bytes:
    """The bytes of a campaign's case number `index`."""
    random = Random(f"{seed}/{index}")
    statements = statements or random.choice(_STATEMENT_COUNTS)
    return random.randbytes(STATEMENTS_AT + STATEMENT_BYTES * statements)


def statement_records(data: bytes) -> list[bytes]:
    end = min(len(data), MAX_BYTES)
    return [data[at : at + STATEMENT_BYTES] for at in range(STATEMENTS_AT, end, STATEMENT_BYTES)]


def mutate(data: bytes, random: Random, statements: int = 0) -> bytes:
    """A case near this one, with at most `statements`: a few of them edited, and new inputs."""
    data = data.ljust(STATEMENTS_AT + STATEMENT_BYTES, b"\0")
    records = [record.ljust(STATEMENT_BYTES, b"\0") for record in statement_records(data)]
    for _ in range(random.choice((1, 1, 2, 2, 4, 8))):
        _edit(records, random)

    classes = bytearray(random.randbytes(HEADER_AT))
    if random.random() < 0.5:  # the first class is the one that coverage is taken from
        classes[:INPUT_BYTES] = data[:INPUT_BYTES]
    for at in range(ENVIRONMENTS_AT, HEADER_AT, ENVIRONMENT_BYTES):
        if random.random() < 0.5:
            classes[at : at + ENVIRONMENT_BYTES] = data[ENVIRONMENTS_AT:][:ENVIRONMENT_BYTES]
    kept = records[: statements or max(_STATEMENT_COUNTS)]
    return bytes(classes) + data[HEADER_AT:STATEMENTS_AT] + b"".join(kept)


def _edit(records: list[bytes], random: Random) -> None:
    at, fresh = random.randrange(len(records)), random.randbytes(STATEMENT_BYTES)
    end = at + random.choice((1, 1, 2, 4))
    match random.randrange(6):
        case 0:
            records[at] = fresh
        case 1:  # the same kind of statement
            records[at] = records[at][:1] + fresh[1:]
        case 2:
            records.insert(at, fresh)
        case 3:
            records[at:at] = records[at:end]
        case 4:
            records.insert(at, random.choice(records)[:1] + fresh[1:])
        case _ if end - at < len(records):
            del records[at:end]
