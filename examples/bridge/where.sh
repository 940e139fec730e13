#!/bin/sh
echo "Job $1 ran on $(uname -n), in Slurm's job ${SLURM_JOB_ID:-none}"
