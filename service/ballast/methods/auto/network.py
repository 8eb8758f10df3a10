"""A small rectified network, trained for a set number of steps, so that it needs no rows to stop on.

`mlp`'s library has no dropout and no schedule for the step size, without which a network adds little to a blend.
"""

from itertools import pairwise

import numpy as np

from ballast.arrays import Array, Floats
from ballast.kernels.adam import adam_step
from ballast.methods.run import Run
from ballast.methods.sample import Sample

HIDDEN = (128, 64)
PEAK_RATE, WARM_UP = 0.01, 0.1
SHRINKAGE = 6.0
"""Weight decay over the whole run, as a multiple of the peak rate times the steps."""
DROPOUT, NOISE = 0.2, 0.07
SPARE_DRAWS = 1024


def train_network(matrix: Array, sample: Sample, steps: int, batch: int, run: Run) -> tuple[list[Floats], list[Floats]]:
    """Each layer's weights and biases, by AdamW (Loshchilov and Hutter 2019) on log loss."""
    rng, batch = run.rng, min(batch, len(sample))
    sizes = [matrix.shape[1], *HIDDEN, len(sample.classes)]
    # Every array is a view of one vector, so that a step is a few operations whatever the depth.
    values, gradient, momentum, energy = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), np.float32)
    (weights, biases), (weight_slopes, bias_slopes) = _layers(values, sizes), _layers(gradient, sizes)
    for layer in weights:
        layer[:] = rng.standard_normal(layer.shape, np.float32) * len(layer) ** -0.5
    weights[-1] *= 0.1
    biases[-1][:] = np.log(sample.class_weights / sample.weights.sum())
    decayed = values[: sum(layer.size for layer in weights)]

    # Drawing afresh would cost more than the step does, so each step takes a random window of these.
    noise = NOISE * rng.standard_normal((SPARE_DRAWS + batch, sizes[0]), np.float32)
    gates = [
        ((rng.random((SPARE_DRAWS + batch, units)) > DROPOUT) / (1 - DROPOUT)).astype(np.float32) for units in HIDDEN
    ]
    order = np.concatenate([rng.permutation(len(sample)) for _ in range(steps * batch // len(sample) + 1)])
    shares, places = (sample.weights / sample.weights.mean() / batch).astype(np.float32), np.arange(batch)
    for step, start in enumerate(rng.integers(SPARE_DRAWS, size=steps).tolist()):
        if run.out_of_time():
            break
        run.progress(step / steps)
        rows, window = order[step * batch : (step + 1) * batch], slice(start, start + batch)
        signals, passing = [matrix[rows] + noise[window]], []
        for layer, bias, gate in zip(weights, biases, gates, strict=False):
            sums = signals[-1] @ layer + bias
            passing.append(gate[window] * (sums > 0))
            signals.append(sums * passing[-1])
        margins = weights[-1].T @ signals[-1].T + biases[-1][:, None]
        odds = np.exp(np.maximum(margins - margins.max(axis=0), -30))
        odds /= odds.sum(axis=0)
        odds[sample.labels[rows], places] -= 1
        errors = (odds * shares[rows]).T
        for depth in reversed(range(len(weights))):
            np.matmul(signals[depth].T, errors, out=weight_slopes[depth])
            errors.sum(axis=0, out=bias_slopes[depth])
            if depth:
                errors = errors @ weights[depth].T * passing[depth - 1]
        pace = min((step + 1) / WARM_UP, (steps - step) / (1 - WARM_UP), steps) / steps
        decayed *= 1 - pace * min(SHRINKAGE / steps, 0.02)
        adam_step(values, gradient, momentum, energy, pace * PEAK_RATE)
    return _layers(values.astype(np.float64), sizes)


def _layers(vector: Array, sizes: list[int]) -> tuple[list[Array], list[Array]]:
    shapes = [*pairwise(sizes)]
    pieces = np.split(vector, np.cumsum([a * b for a, b in shapes] + sizes[1:-1]))
    return [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=False)], pieces[len(shapes) :]
