"""A step of Adam in one pass, in single precision."""

import numpy as np

from ballast.arrays import Array
from ballast.kernels.jit import lean

MOMENTUM_RATE, ENERGY_RATE, LEAST_ROOT = np.float32(0.1), np.float32(0.02), np.float32(1e-6)
NUDGE = np.float32(1e-12)
"""Without it a dead unit's momentum would decay into denormal numbers, which are very slow."""


@lean
def adam_step(values: Array, gradient: Array, momentum: Array, energy: Array, rate: float) -> None:
    for i in range(len(values)):
        slope = gradient[i] + NUDGE
        momentum[i] += MOMENTUM_RATE * (slope - momentum[i])
        energy[i] += ENERGY_RATE * (slope * slope - energy[i])
        values[i] -= np.float32(rate) * momentum[i] / (np.sqrt(energy[i]) + LEAST_ROOT)
