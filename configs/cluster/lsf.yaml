# Dask workers as LSF jobs, one core each. The other keys are those of the slurm profile.
scheduler: lsf
workers: 12
memory: 4GB
walltime: "04:00:00"
