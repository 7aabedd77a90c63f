# Dask workers as SGE jobs, one core each. The other keys are those of the slurm profile.
scheduler: sge
workers: 12
memory: 4GB
walltime: "04:00:00"
# directives: [-pe threads 4, -l mem_free=1G]     # where the site has no smp or h_vmem
