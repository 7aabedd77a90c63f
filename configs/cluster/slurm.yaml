# Dask workers as Slurm jobs, one core each. OUT and the corpus must be on a shared file system.
scheduler: slurm
workers: 12
memory: 4GB
walltime: "04:00:00"
# queue: short
# account: speech
# interface: ib0                  # or host: the address at which the nodes reach this machine
# directives: [--constraint=avx512]
# setup: [module load python]     # shell lines that run before each worker
# dashboard: 127.0.0.1:8787       # none is opened without this
