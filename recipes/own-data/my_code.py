import re


def tidy(record: dict) -> dict | str:
    """Return the record to keep it, or a reason to drop it."""
    pair = record["translation"]
    if "cookies" in pair["en"]:
        return "cookie_banner"
    pair["en"] = re.sub(r"^\d+\. ", "", pair["en"])
    return record
