"""Published levels of probes in blood cells.

The results are cached and shared. Do not change them in place.
"""

import gzip
import json
from functools import cache
from typing import TYPE_CHECKING

from wenda_bio.catalogue.index import DATA

if TYPE_CHECKING:
    import pandas as pd


@cache
def cell_references() -> dict[str, "pd.DataFrame"]:
    """Return the mean betas of six types of blood cell (probes by types), for 450K and EPIC.

    Each table's ``attrs["citation"]`` credits its source.
    """
    import pandas as pd

    stored, tables = json.loads(gzip.decompress((DATA / "blood_cells.json.gz").read_bytes())), {}
    for array, study in stored["arrays"].items():
        tables[array] = pd.DataFrame(**study["table"])
        tables[array].attrs["citation"] = study["citation"]
    return tables
