"""Write the report.html that is named, of the results folder that it is in."""

import sys
from pathlib import Path

from corpusmill.core.errors import UserError
from corpusmill.core.io.disks import explain
from corpusmill.core.steps.step import Results
from corpusmill.report.upkeep import write_report

if __name__ == "__main__":
    try:
        print(f"[report] wrote {write_report(Results(Path(sys.argv[1]).parent))}")
    except (UserError, OSError) as error:
        sys.exit(f"Error in report: {explain(error, sys.argv[1])}")
    except KeyboardInterrupt:
        sys.exit(130)
