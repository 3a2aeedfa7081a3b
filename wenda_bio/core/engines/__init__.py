"""Who does the arithmetic: our own solvers, or GPy and glmnet."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wenda_bio.core.engines.fast import Engine


def engine_named(name: str) -> "type[Engine]":
    """Load an engine only now: a job with no source needs neither's libraries."""
    if name == "reference":
        from wenda_bio.core.engines.published import PublishedEngine

        return PublishedEngine
    from wenda_bio.core.engines.fast import Engine

    return Engine
