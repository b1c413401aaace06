"""A Gaussian process from designs to whole spectra, for when each simulation is precious.

Points of the spectrum share one correlation between designs, a Matérn 5/2 with a length for each
parameter. So a spectrum's posterior is its mean, plus a spread times a likely shape of spectrum.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from lightloom.problems.values import Floats

# Priors on the logarithms of a length, where the bounds are 0 and 1, and of the noise's variance.
USUAL_LENGTH, LENGTH_SIGMA = 0.7, 0.7
LENGTH_LIMITS, NOISE_LIMITS = (0.03, 20), (1e-7, 0.1)
INDEPENDENT_POINTS = 3  # A spectrum's points move together, so all count as only a few.


class GaussianProcess:
    """Fitted to designs, (runs, parameters), and their values, (runs, points)."""

    def __init__(self, designs: Floats, values: Floats) -> None:
        self._designs, self._mean = designs, values.mean(0)
        centred, count = values - self._mean, designs.shape[1]
        best = minimize(
            _negative_log_posterior,
            np.log([USUAL_LENGTH] * count + [1e-4]),
            args=(designs, centred),
            jac=True,
            bounds=np.log([LENGTH_LIMITS] * count + [NOISE_LIMITS]),
            options={"maxiter": 30},
        )
        self._lengths, noise = np.exp(best.x[:-1]), np.exp(best.x[-1])
        correlation = self._correlation(designs) + noise * np.eye(len(designs))
        self._factor = np.linalg.cholesky(correlation)
        self._whitened = solve_triangular(self._factor, centred, lower=True)

    def predict(self, designs: Floats) -> tuple[Floats, Floats]:
        """Return the mean, (designs, points), and the spread, which is 0 at a run and 1 far off."""
        weights = solve_triangular(self._factor, self._correlation(designs).T, lower=True).T
        spread = np.sqrt((1 - np.square(weights).sum(1)).clip(0))
        return self._mean + weights @ self._whitened, spread

    def shapes(self, count: int, random: np.random.Generator) -> Floats:
        """Draw errors of a prediction whose spread is 1, in opposite pairs: (count, points)."""
        runs = len(self._designs)
        half = random.normal(size=(count // 2, runs)) @ self._whitened / np.sqrt(runs)
        return np.concatenate([half, -half])

    def _correlation(self, designs: Floats) -> Floats:
        return _matern(cdist(designs / self._lengths, self._designs / self._lengths))[0]


def _matern(distance: Floats) -> tuple[Floats, Floats]:
    """Return the correlation, and −2 times its slope against the squared distance."""
    r = np.sqrt(5) * distance
    decay = np.exp(-r)
    return (1 + r + r * r / 3) * decay, 5 / 3 * (1 + r) * decay


def _negative_log_posterior(logs: Floats, designs: Floats, values: Floats) -> tuple[float, Floats]:
    """Return it and its gradient, with each point's own variance at its likeliest."""
    runs, lengths, noise = len(designs), np.exp(logs[:-1]), np.exp(logs[-1])
    squares = np.square((designs[:, None] - designs) / lengths)
    correlation, slope = _matern(np.sqrt(squares.sum(2)))
    factor = cho_factor(correlation + noise * np.eye(runs))
    inverse = cho_solve(factor, np.eye(runs))
    solved = inverse @ values
    variances = (values * solved).sum(0) / runs + 1e-30
    loss = runs / 2 * np.log(variances).mean() + np.log(factor[0].diagonal()).sum()
    # The loss changes by half of the trace of this, times the change of the matrix.
    pull = inverse - (solved / variances) @ solved.T / len(variances)
    gradient = np.append(np.tensordot(pull * slope, squares, 2), noise * np.trace(pull)) / 2
    strain = np.append(np.log(lengths / USUAL_LENGTH) / LENGTH_SIGMA, 0)
    return (
        float(INDEPENDENT_POINTS * loss + strain @ strain / 2),
        INDEPENDENT_POINTS * gradient + strain / LENGTH_SIGMA,
    )
