"""Bytes at addresses, as the memory of an `Input`: by symbol wherever there is one."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from revizor_rtl.models.isa.program.image import Image, unnamed, unnamed_span


def as_memory(patches: Sequence[Mapping[int, int]], image: Image) -> list[dict[str, bytes]]:
    """All of `patches` have the same addresses, outside the image's inputs, and get the same names.

    Memory that each of them leaves as it is linked gets none.
    """
    objects = _objects(image)
    starts, spans = [span.start for span, _ in objects], dict[str, range]()
    loose: list[range] = []
    for at in sorted(patches[0]):
        if all(patch[at] == image.read(at, 1)[0] for patch in patches):
            continue
        if (number := bisect_right(starts, at) - 1) >= 0 and at in objects[number][0]:
            spans[objects[number][1]] = objects[number][0]
        elif loose and at <= loose[-1].stop:
            loose[-1] = range(loose[-1].start, max(at + 1, loose[-1].stop))
        else:
            name = unnamed(range(at, at + 1), image.machine)
            loose.append(unnamed_span(name, image.machine) or range(0))
    spans |= {unnamed(span, image.machine): span for span in loose}

    def patched(span: range, patch: Mapping[int, int]) -> bytes:
        content = bytearray(image.read(span.start, len(span)))
        for at in (at for at in patch if at in span):
            content[at - span.start] = patch[at]
        return bytes(content)

    return [{name: patched(span, patch) for name, span in spans.items()} for patch in patches]


def _objects(image: Image) -> list[tuple[range, str]]:
    """The data symbols that overlap neither an input nor each other, by address."""

    def span(name: str) -> range:
        return range(image.symbols[name], image.symbols[name] + image.sizes[name])

    inputs, found = [*map(span, image.inputs)], list[tuple[range, str]]()
    names = (name for name, size in image.sizes.items() if size and not name.startswith("."))
    for name in sorted(names, key=lambda name: (image.symbols[name], -image.sizes[name])):
        own, others = span(name), [*inputs, *(last for last, _ in found[-1:])]
        if not any(own.start < other.stop and other.start < own.stop for other in others):
            found.append((own, name))
    return found
