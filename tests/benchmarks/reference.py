"""The Wiener process by textbook formulas in float64, which owe nothing to either side."""

import numpy as np


def mean_time(drift, separation, start):
    """By Wald's identity."""
    upper = np.expm1(-2 * drift * separation * start) / np.expm1(-2 * drift * separation)
    return separation * (upper - start) / drift


def log_density(time, upper, drift, separation, start):
    """Both series of Navarro and Fuss (2009), with far more terms than they need."""
    drift, start = np.where(upper, -drift, drift), np.where(upper, 1 - start, start)
    scaled, k = time / separation**2, np.arange(-30, 31)[:, None]
    images = (start + 2 * k) * np.exp(-((start + 2 * k) ** 2) / (2 * scaled))
    harmonics = k * np.sin(k * np.pi * start) * np.exp(-((k * np.pi) ** 2) * scaled / 2)
    series = np.where(
        scaled.real < 0.5,
        images.sum(axis=0) / np.sqrt(2 * np.pi * scaled**3),
        harmonics.sum(axis=0) * np.pi / 2,
    )
    return np.log(series / separation**2) - drift * separation * start - drift**2 * time / 2


def slopes(time, upper, drift, separation, start):
    """In time, drift, separation and start, by a complex step, which has no cancellation."""
    point = np.stack([time, drift, separation, start])
    moved = (point + 1e-30j * direction[:, None] for direction in np.eye(4))
    return np.stack([log_density(x[0], upper, *x[1:]).imag * 1e30 for x in moved])


def largest_error(values, truth):
    """Relative to max(1, |truth|)."""
    return float(np.max(np.abs(values - truth) / np.maximum(1, np.abs(truth))))
