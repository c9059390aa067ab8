#!/bin/sh
# The executor takes one program here, with no arguments and no shell.
exec "$CORPUSMILL_DRIVER_PYTHON" -P -m corpusmill.workflow.batch cancel "$@"
