"""Merge each phone's Gaussians, then re-estimate everything with the old model as the prior."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from turnkeeper_export.recipe.recogniser.acoustic.files import (
    STATES,
    STREAMS,
    AcousticModel,
    normalised,
)

GAUSSIAN_PRIOR = 20.0  # frames' worth of trust in the old means and variances
WEIGHT_PRIOR = 100.0  # the same for a senone's weights, which our few words must not take over
TRANSITION_PRIOR = 20.0
LEAST_VARIANCE = 0.1  # the stock model has a few Gaussians that have collapsed
ROUNDS = 4


def shrink(model: AcousticModel, size: int) -> AcousticModel:
    """Keep `size` Gaussians of each set, by k-means from the most used ones."""
    means, variances = model.means[:, :, :size].copy(), model.variances[:, :, :size].copy()
    weights = model.weights[:, :, :size].copy()
    for phone, stream in np.ndindex(model.means.shape[:2]):
        senones = model.phone_of == phone
        use = model.weights[senones, stream].sum(axis=0)
        old = model.means[phone, stream]
        squares = old**2 + np.maximum(model.variances[phone, stream], LEAST_VARIANCE)
        seeds = np.argsort(-use)[:size]
        members = np.eye(len(old))[:, seeds]
        for _ in range(ROUNDS):
            mean, variance = _moments(members * use[:, None], old, squares)
            nearest = _log_density(old, squares, mean, variance).argmax(axis=1)
            nearest[seeds] = np.arange(size)  # so that none is left empty
            members = np.eye(size)[nearest]
        merged = _moments(members * use[:, None], old, squares)
        means[phone, stream], variances[phone, stream] = merged
        weights[senones, stream] = model.weights[senones, stream] @ members
    return replace(model, means=means, variances=variances, weights=weights)


def adapt(prior: AcousticModel, features: np.ndarray, senones: np.ndarray) -> AcousticModel:
    """Maximum a posteriori estimates from aligned frames, in the order they were spoken."""
    means, variances, weights = prior.means.copy(), prior.variances.copy(), prior.weights.copy()
    size = means.shape[2]
    for phone in np.unique(prior.phone_of[senones]):
        frames = np.flatnonzero(prior.phone_of[senones] == phone)
        frames = frames[np.argsort(senones[frames], kind="stable")]
        seen, firsts = np.unique(senones[frames], return_index=True)
        for stream in range(STREAMS):
            old_mean, old_variance = prior.means[phone, stream], prior.variances[phone, stream]
            mean, variance = old_mean, old_variance
            values = features[frames, stream]
            squares = values**2
            for _ in range(ROUNDS):
                fit = _log_density(values, squares, mean, variance)
                fit += np.log(weights[:, stream], dtype=np.float32)[senones[frames]]
                shares = softmax(fit, axis=1)
                mean, variance = _moments(
                    np.vstack([shares, GAUSSIAN_PRIOR * np.eye(size, dtype=np.float32)]),
                    np.vstack([values, old_mean], dtype=np.float32),
                    np.vstack([squares, old_mean**2 + old_variance], dtype=np.float32),
                )
                counts = np.add.reduceat(shares, firsts)
                weights[seen, stream] = normalised(
                    counts + WEIGHT_PRIOR * prior.weights[seen, stream]
                )
            means[phone, stream], variances[phone, stream] = mean, variance
    transitions = _transitions(prior, senones)
    return replace(
        prior, means=means, variances=variances, weights=weights, transitions=transitions
    )


def _transitions(prior: AcousticModel, senones: np.ndarray) -> np.ndarray:
    """At our lower frame rate a short phone skips a state, which the stock model forbids."""
    phones, states = prior.phone_of[senones], prior.state_of[senones]
    within = (phones[1:] == phones[:-1]) & (states[1:] >= states[:-1])
    following = np.minimum(np.where(within, states[1:], STATES), states[:-1] + 2)
    counts = TRANSITION_PRIOR * prior.transitions
    np.add.at(counts, (phones[:-1], states[:-1], following), 1)
    return normalised(counts)


def _moments(
    shares: np.ndarray, values: np.ndarray, squares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    total = shares.sum(axis=0)[:, None]
    mean = shares.T @ values / total
    return mean, np.maximum(shares.T @ squares / total - mean**2, LEAST_VARIANCE)


def _log_density(
    values: np.ndarray, squares: np.ndarray, mean: np.ndarray, variance: np.ndarray
) -> np.ndarray:
    """Of each value under each Gaussian, up to a constant."""
    linear, quadratic = (
        (mean / variance).astype(values.dtype),
        (0.5 / variance).astype(values.dtype),
    )
    offset = 0.5 * (mean**2 / variance + np.log(variance)).sum(axis=1)
    return values @ linear.T - squares @ quadratic.T - offset.astype(values.dtype)
