"""The errors that a user is meant to read."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Self


class RevizorError(Exception):
    """A failure with a message that names its cause, and a hint that names the way out."""

    exit_code = 3
    is_placed = False  # its message begins with where it arose

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def within(self, where: object) -> Self:
        """Return the same error, saying first where it arose."""
        error = type(self)(f"{where}: {self.message}", self.hint)
        error.is_placed = True
        return error

    def __str__(self) -> str:
        return "\n  ".join([self.message, *self.hint.splitlines()])


class UsageError(RevizorError):
    """An argument or a file is wrong."""

    exit_code = 2


class ToolError(RevizorError):
    """A tool is missing or failed, or a limit was reached before there was an answer."""


class BadValue(ValueError):
    """A value is wrong, and whoever reads it knows where it stands. pydantic passes it on."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem)
        self.hint = hint


def bad_value(where: object, error: ValueError) -> UsageError:
    return UsageError(f"{where}: {error}", error.hint if isinstance(error, BadValue) else "")


def nearest(name: str, known: Iterable[str]) -> str | None:
    by_lower = {choice.lower(): choice for choice in known}
    return next((by_lower[near] for near in get_close_matches(name.lower(), by_lower, n=1)), None)


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a hint with the nearest of `known` to `name`, or else with the choices."""
    choices = list(dict.fromkeys(known))
    if near := nearest(name, choices):
        return f"Did you mean '{near}'?"
    if not choices:
        return ""
    return "Choose from: " + ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else ".")


def known_names(values: Iterable[str], known: Collection[str], problem: str) -> set[str]:
    """Return the names in `values`, in which commas may join them and case does not matter."""
    text = values if isinstance(values, str) else " ".join(values)
    names = set(text.lower().replace(",", " ").split())
    if unknown := names.difference(known):
        raise UsageError(f"{problem} '{min(unknown)}'", suggest(min(unknown), known))
    return names
