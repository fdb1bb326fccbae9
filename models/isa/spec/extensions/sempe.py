"""SeMPE has no encodings of its own. It gives a meaning to two hints: see `secure_jumps.py`."""

from revizor_rtl.models.isa.spec.operations import Extension

EXTENSION = Extension((), is_custom=True, has_secure_jumps=True)
