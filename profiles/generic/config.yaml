# PBS, SGE or LSF, whichever is installed. Account, queues and GPU model are set in the config, under `cluster`.
executor: cluster-generic
cluster-generic-submit-cmd: '"$CORPUSMILL_DRIVER_PYTHON" -P -m corpusmill.workflow.batch submit'
cluster-generic-status-cmd: '"$CORPUSMILL_DRIVER_PYTHON" -P -m corpusmill.workflow.batch status'
cluster-generic-cancel-cmd: cancel.sh
max-status-checks-per-second: 1
# As in the Slurm profile.
jobs: 100
local-cores: 2
retries: 1000
keep-going: true
latency-wait: 60
