"""Occlusions, as prediction errors of a causal autoregressive model (Krupička 2017, 4.1.4-5).

The model runs over the rubber sheet from the pupil outwards, and predicts all channels of a cell
from all channels of its neighbours in the rows before.
"""

import numpy as np

from isoquality.imaging.geometry import Floats
from isoquality.segmentation.classical.patch import Flags

ALPHA = 2.7  # times the recent mean error; equation 4.12
HISTORY = 4  # rows that the recent mean error covers
SAMPLES = 3000  # the most cells that the model is fitted to
DAMPING = 0.9  # makes a chain of predictions decay to the iris's mean level


def prediction_errors(sheet: Floats, unoccluded: Flags) -> Floats:
    """The error at each cell of a rows × columns × channels sheet; 0 below the threshold.

    The model is fitted to the `unoccluded` cells. An error is positive if the cell is too bright.
    """
    fitted = np.flatnonzero(unoccluded[2:, 1:-1])
    if len(fitted) < 100:
        return np.zeros(unoccluded.shape, np.float32)
    (rows, columns), fitted = unoccluded.shape, fitted[:: len(fitted) // SAMPLES + 1]
    cells = fitted + 2 * (fitted // (columns - 2)) + 2 * columns + 1
    planes = np.ascontiguousarray(np.moveaxis(sheet, 2, 0)).reshape(-1, rows * columns)
    planes = planes - planes.take(cells, axis=1).mean(axis=1, keepdims=True)
    # Three cells of the last row and one of the row before it.
    steps = (-columns - 1, -columns, -columns + 1, -2 * columns)
    known = np.concatenate([planes.take(cells + step, axis=1) for step in steps])
    wanted = planes.take(cells, axis=1)
    # Equations 4.6 and 4.7, with the prior scaled to logarithms.
    prior = 1e-4 * len(cells) * np.eye(len(known), dtype=np.float32)
    model = DAMPING * np.linalg.solve(known @ known.T + prior, known @ wanted.T).T
    recent = float(np.linalg.norm(wanted - model @ known, axis=0).mean())

    channels = len(planes)
    errors, mean = (
        np.empty((rows, columns), np.float32),
        np.full(channels, 1 / channels, np.float32),
    )
    neighbours = np.zeros((4 * channels, columns), np.float32)
    left, last, right, before = np.split(neighbours, 4)
    for row, actual in enumerate(planes.reshape(channels, rows, columns).swapaxes(0, 1)):
        error = actual - model @ neighbours
        sizes = np.sqrt(channels * mean @ (error * error))
        outliers = sizes > ALPHA * recent
        if usual := columns - np.count_nonzero(outliers):
            recent += (float(sizes @ ~outliers) / usual - recent) / HISTORY
        error *= outliers
        errors[row], before[:] = mean @ error, last
        # Replacing outliers by their predictions flags a whole occlusion, not just its edge.
        np.subtract(actual, error, out=last)
        left[:, 1:], left[:, 0] = last[:, :-1], last[:, -1]
        right[:, :-1], right[:, -1] = last[:, 1:], last[:, 0]
    return errors
