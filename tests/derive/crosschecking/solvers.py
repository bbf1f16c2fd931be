"""Solvers as students write them."""

import numpy as np


def centred(x, y):
    mean_x, mean_y = sum(x) / len(x), sum(y) / len(y)
    slope = sum((x - mean_x) * (y - mean_y)) / sum((x - mean_x) ** 2)
    return mean_y - slope * mean_x, slope


def qr(x, y, degree=1):
    q, r = np.linalg.qr(np.vander(x, degree + 1, increasing=True))
    return np.linalg.solve(r, q.T @ y)


def in_place(x, y):
    mean_x, mean_y = x.mean(), y.mean()
    x -= mean_x
    y -= mean_y
    return [mean_y - x @ y / (x @ x) * mean_x, x @ y / (x @ x)]


def raw_sums(x, y):
    n = len(x)
    slope = (n * (x @ y) - x.sum() * y.sum()) / (n * (x @ x) - x.sum() ** 2)
    return (y.sum() - slope * x.sum()) / n, slope


def normal_equations(x, y, degree=1):
    design = np.vander(x, degree + 1, increasing=True)
    return np.linalg.solve(design.T @ design, design.T @ y)


def mixed_divisors(x, y):
    slope = np.cov(x, y)[0, 1] / np.var(x)
    return y.mean() - slope * x.mean(), slope


def single_precision(x, y):
    return centred(x.astype(np.float32), y.astype(np.float32))


def swapped(x, y):
    return centred(x, y)[::-1]


def drops_ties(x, y):
    x, first = np.unique(x, return_index=True)
    return centred(x, y[first])
