"""The errors that a user can fix, and helpers that word them."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the file or argument, the cause and, if there is one, the fix.

    The command line prints the message alone and exits with status 2.
    """


class MissingExtraError(ImportError):
    """A feature needs an optional dependency that is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra. "
            f'In a clone of wenda-bio, run: pip install ".[{extra}]"'
        )


def call_checked(function: Callable[..., Any], *data: Any, **options: Any) -> Any:
    """Call a function, and take an option that it lacks for the user's slip."""
    parameters = inspect.signature(function).parameters.values()
    known = [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and not callable(p.default)]
    if unknown := [name for name in options if name not in known]:
        flags = [f"--{name.replace('_', '-')}" for name in (unknown[0], *known)]
        raise InputError(f"There is no option {flags[0]}. The options are {', '.join(flags[1:])}.")
    return function(*data, **options)


def examples(values: Iterable[object], limit: int = 3) -> str:
    """List the first few values for a message: ``'a', 'b', 'c' and 7 more``."""
    items = list(values)
    shown = ", ".join(f"'{item}'" for item in items[:limit])
    return f"{shown} and {len(items) - limit:,} more" if len(items) > limit else shown


def count(number: int, noun: str) -> str:
    """Put a number before a noun with a regular plural: ``1 probe``, ``2,000 probes``."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
