"""Numbers as people's tables hold them."""

import math
import re
from typing import Any
from unicodedata import normalize

from corpusmill.core.errors import UserError

EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def as_number(source: str, value: Any) -> float | None:
    """None for what is none, such as `NA`. A decimal comma is taken for a point."""
    if isinstance(value, str):
        if EITHER_WAY.fullmatch(value := normalize("NFKC", value).strip().replace("\u2212", "-")):
            raise UserError(
                f"{source}: the comma in {value} may mark decimals or thousands. Save the numbers with a "
                "decimal point, and without a mark for thousands."
            )
        value = value.replace(",", ".")
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return None if math.isnan(number) else number
