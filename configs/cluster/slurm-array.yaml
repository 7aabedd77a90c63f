# Plain Slurm scripts, without Dask: a job that prepares, an array over the splits, and a job that gathers.
scheduler: slurm-array
cores: 4
memory: 8GB
walltime: "04:00:00"
# queue, account, directives and setup are as in the slurm profile.
