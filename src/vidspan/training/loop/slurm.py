"""Checks a recipe against the SLURM job that runs it."""

import os

from lightning.fabric.plugins.environments.slurm import SLURMEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment

from vidspan.core.errors import VidspanError
from vidspan.training.settings import TrainSettings


def check_slurm_job(settings: TrainSettings) -> None:
    """Under SLURM, Lightning starts no processes, so the job needs one task for each device."""
    # These are Lightning's rules, in its order: torchrun starts its own, even within a job.
    if TorchElasticEnvironment.detect() or not SLURMEnvironment.detect():
        return
    devices, machines = settings.devices, settings.machines
    needed = {"NTASKS": devices * machines, "NTASKS_PER_NODE": devices, "NNODES": machines}
    found = {name: os.environ.get(f"SLURM_{name}") for name in needed}
    differs = any(value not in (None, str(needed[name])) for name, value in found.items())
    if differs or (needed["NTASKS"] > 1 and found["NTASKS_PER_NODE"] is None):
        job = ", ".join(f"SLURM_{name}={value}" for name, value in found.items() if value)
        raise VidspanError(
            f"This job has {job}, but train.devices={devices} and train.machines={machines} need "
            f"--ntasks-per-node={devices} --nodes={machines}. Change the job or those settings, "
            "and start the command with srun. In a job named interactive, vidspan starts its own "
            "processes."
        )
