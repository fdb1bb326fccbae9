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

VERSION = 5
"""Of the generator. It rises whenever some bytes come to mean another case."""

CLASS_RECORDS = 16
INPUT_BYTES, ENVIRONMENT_BYTES, HEADER_BYTES, STATEMENT_BYTES = 8, 16, 16, 12
ENVIRONMENTS_AT = CLASS_RECORDS * INPUT_BYTES
HEADER_AT = ENVIRONMENTS_AT + CLASS_RECORDS * ENVIRONMENT_BYTES
STATEMENTS_AT = HEADER_AT + HEADER_BYTES
MAX_STATEMENTS = 1024
MAX_BYTES = STATEMENTS_AT + MAX_STATEMENTS * STATEMENT_BYTES

_STATEMENT_COUNTS = (16, 32, 48, 64)
USUAL_STATEMENTS = sum(_STATEMENT_COUNTS) // len(_STATEMENT_COUNTS)
_REPEATS = (4, 8, 12)
_FEW = 10  # statements


def stream(seed: int, index: int, statements: int = 0) -> bytes:
    """The bytes of a campaign's case number `index`."""
    random = Random(f"{seed}/{index}")
    statements = statements or random.choice(_STATEMENT_COUNTS)
    return random.randbytes(STATEMENTS_AT + STATEMENT_BYTES * statements)


def statement_count(data: bytes) -> int:
    return len(range(STATEMENTS_AT, min(len(data), MAX_BYTES), STATEMENT_BYTES))


def statement_records(data: bytes) -> list[bytes]:
    end = min(len(data), MAX_BYTES)
    return [data[at : at + STATEMENT_BYTES] for at in range(STATEMENTS_AT, end, STATEMENT_BYTES)]


def mutate(data: bytes, random: Random, statements: int = 0) -> bytes:
    """A case near this one, with at most `statements`: a few of them edited, and new inputs."""
    data = data.ljust(STATEMENTS_AT + STATEMENT_BYTES, b"\0")
    records = statement_records(data)
    records[-1] = records[-1].ljust(STATEMENT_BYTES, b"\0")
    if len(records) > _FEW and random.random() < 0.3:  # later edits then fall where they matter
        at, length = random.randrange(len(records)), random.randint(1, len(records) // 2)
        del records[max(at - length, 0) : at + 1]
    for _ in range(random.choice((1, 1, 2, 2, 4, 8))):
        _edit(records, random)

    classes, draws = bytearray(random.randbytes(HEADER_AT)), random.randbytes(CLASS_RECORDS)
    for number, draw in enumerate(draws):  # most coverage is taken from the first
        inputs, own = number * INPUT_BYTES, ENVIRONMENTS_AT + number * ENVIRONMENT_BYTES
        if (source := (own, own, ENVIRONMENTS_AT, None)[draw % 4]) is not None:
            classes[own : own + ENVIRONMENT_BYTES] = data[source : source + ENVIRONMENT_BYTES]
        if source == own and draw < 0.7 * 256:
            classes[inputs : inputs + INPUT_BYTES] = data[inputs : inputs + INPUT_BYTES]
    kept = records[: statements or max(*_STATEMENT_COUNTS, statement_count(data))]
    return bytes(classes) + data[HEADER_AT:STATEMENTS_AT] + b"".join(kept)


def repetitive(data: bytes, random: Random) -> bytes:
    """The case with a few of its statements repeated many times over, as unrolled code has them."""
    records = statement_records(data)
    length = len(records)
    for _ in range(1 + length // 24):
        _repeat(records, random, random.randrange(length), _REPEATS)
    return data[:STATEMENTS_AT] + b"".join(records[:length])


def _repeat(records: list[bytes], random: Random, at: int, counts: tuple[int, ...]) -> None:
    records[at:at] = records[at:][: random.choice((1, 1, 2, 2, 3, 4))] * random.choice(counts)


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
            _repeat(records, random, at, (1, 1, 1, *_REPEATS))
        case 4:
            records.insert(at, random.choice(records)[:1] + fresh[1:])
        case _ if end - at < len(records):
            del records[at:end]
