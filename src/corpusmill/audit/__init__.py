"""Proving a result from its receipts, and finding where two runs part. It knows no family."""

import sys

from corpusmill.core.home import WORKFLOW

VERIFY = [sys.executable, "-P", str(WORKFLOW / "scripts" / "audit" / "verify.py")]
