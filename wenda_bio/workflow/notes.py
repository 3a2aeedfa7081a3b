"""What a run has to tell its user."""

import logging
from collections.abc import Iterable

from wenda_bio.errors import examples

logger = logging.getLogger("wenda_bio")


class Notes(list[str]):
    """Sentences that are logged as they arise, and kept in the run's record."""

    def add(self, text: str, *, source_ids: Iterable[str] = ()) -> None:
        """Note ``text``. Only the log names ``source_ids``, since the record goes to clients."""
        self.append(text)
        named = examples(source_ids)
        logger.warning("%s%s", text, f" They are {named}." if named else "")
