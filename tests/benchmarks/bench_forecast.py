"""The forecast of the test error for 4,000 samples from a pilot of 500, beside three baselines."""

from functools import partial

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.linear_model import Ridge
from sklearn.model_selection import learning_curve

import lib
from tests.benchmarks import forecast_data as data
from tests.benchmarks.timing import Row, alone, race, verdict

PILOT, FULL = 500, 4000
STRENGTHS = np.geomspace(1e2, 1e6, 5)  # the coupling times Tr C


def plug_in(x, y, coupling):
    """The theory on the sample's own spectrum."""
    y = y - y.mean(axis=0)
    u, s, _ = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    kept = s > 1e-8 * s[0]
    power = ((u[:, kept].T @ y) ** 2).mean(axis=1) / len(x)
    rest = max(np.mean(y**2) - power.sum(), 0)
    spectrum = lib.Spectrum(s[kept] ** 2 / len(x), power, noise=rest)
    return lib.ridge_theory(spectrum, FULL, coupling).test_error


def from_subsamples(x, y, coupling):
    """A power law, then the pilot's own error, each at a fixed coupling and at a fixed penalty."""
    sizes = (data.SUBSAMPLES * PILOT).astype(int)
    paths = [lib.leave_one_out(x[:n], y[:n], [coupling, coupling * n / FULL]) for n in sizes]
    errors = np.array([path.loo_error for path in paths])
    return *np.apply_along_axis(partial(data.power_law_at, FULL / PILOT), 0, errors), *errors[-1]


def real_cases(x, targets, rng, strengths=STRENGTHS, n_pilots=3):
    """The truth pools leave-one-out on 4,000 rows with the error of their fit on all other rows."""
    coupling = strengths / x.var(axis=0).sum()
    order = rng.permutation(len(x))
    x = x[order]
    targets = [y[order].reshape(len(x), -1) for y in targets]
    y = np.hstack(targets)
    fits = (Ridge(FULL / alpha).fit(x[:FULL], y[:FULL]) for alpha in coupling)
    unseen = [y[FULL:] - fit.predict(x[FULL:]).reshape(-1, y.shape[1]) for fit in fits]
    left_out = lib.leave_one_out(x[:FULL], y[:FULL], coupling).residuals
    squares = np.concatenate([left_out, unseen], axis=1) ** 2
    ends = np.cumsum([target.shape[1] for target in targets])[:-1]
    for target, errors in zip(targets, np.split(squares, ends, axis=2), strict=True):
        for pilot in rng.permutation(FULL).reshape(-1, PILOT)[:n_pilots]:
            yield x[pilot], target[pilot], coupling, errors.mean(axis=(1, 2))


def synthetic_cases(noises, rng):
    """Gaussian features, for which the truth is the theory on the true spectrum."""
    k = np.arange(1.0, 5001)
    levels = np.repeat(np.geomspace(1, 1e-3, 4), [10, 40, 150, 400])
    for c, power in [
        (k**-1.0, k**-1.6),
        (k**-1.8, k**-1.5),
        (k[:2000] ** -1.3, k[:2000] ** -1.1 * rng.chisquare(1, 2000)),
        (np.exp(-np.sqrt(k[:1000]) / 3), 1 / (10 + k[:1000]) ** 2),
        (k[:200] ** -0.5, k[:200] ** -1.0),
        (levels, levels**0.7),
    ]:
        for noise in noises:
            spectrum = lib.Spectrum(c, power / power.sum(), noise=noise)
            x, y = lib.draw_samples(spectrum, PILOT, rng=rng)
            coupling = STRENGTHS / c.sum()
            yield x, y[:, None], coupling, lib.ridge_theory(spectrum, FULL, coupling).test_error


def over_truth(cases):
    """The forecast, its band and five baselines, in a column for each pilot and coupling."""
    columns = []
    for x, y, coupling, truth in cases:
        ours = lib.forecast(x, y, FULL, coupling)
        baselines = plug_in(x, y, coupling), *from_subsamples(x, y, coupling)
        columns.append(np.array([ours.test_error, ours.low, ours.high, *baselines]) / truth)
    return np.hstack(columns)


def summary(name, table, judged=False):
    best, low, high = table[:3]
    ours, _, _, plug, *others = abs(table - 1).mean(axis=1)
    law, own = np.reshape(others, (2, 2)).min(axis=1)  # each at the better of its two settings
    lead = min(plug, law, own) / ours
    covered = np.mean((low <= 1) & (high >= 1))
    return Row(
        f"{name} ({len(best)} forecasts)",
        f"miss {ours:.1%}, worst {np.maximum(best, 1 / best).max():,.1f}×; "
        f"covers {covered:.0%}, width {np.median(high / low):.2f}×",
        f"plug-in {plug:.0%}; power law {law:,.0%}; own error {own:,.0%}",
        f"{lead:.1f}×",
        verdict("2×, covers 80%", lead >= 2 and covered >= 0.8) if judged else "",
    )


def rows():
    rng = np.random.default_rng(data.SEED)
    pixels, digit = data.mnist()
    targets = [np.sign(digit - 4.5), 1.0 * (digit == 8), np.eye(3)[digit % 3]]
    patches, redness = data.flower_patches(20_000, rng)
    inputs, response = make_friedman1(8000, noise=1.0, random_state=data.SEED)
    tanh_digits = partial(data.tanh_layer, pixels, rng=rng)
    suites = {
        "MNIST, 512 random convolutions": real_cases(data.convolved(pixels, 32, rng), targets, rng),
        "MNIST, 400 tanh units": real_cases(tanh_digits(400), targets, rng),
        "MNIST, 1,500 tanh units": real_cases(tanh_digits(1500), targets, rng),
        "a flower's pixel, and its redness, from its neighbours": real_cases(
            np.delete(patches, 84, 1), [patches[:, 84], redness], rng
        ),
        "Friedman's first problem, 600 tanh units": real_cases(
            data.tanh_layer(inputs, 600, rng), [response], rng, n_pilots=6
        ),
        "six spectra, noise of 3% to 50%": synthetic_cases([0.03, 0.1, 0.5], rng),
    }
    tables = []
    for name, cases in suites.items():
        tables.append(over_truth(cases))
        yield summary(name, tables[-1])
    yield summary("all of the above", np.hstack(tables), judged=True)

    rare = real_cases(pixels, targets, rng, np.array([1e8]))
    yield summary("hard: MNIST's rare pixels, with almost no ridge", over_truth(rare))
    weak = real_cases(tanh_digits(3600), targets[:2], rng, np.array([1e7]))
    yield summary("hard: 3,600 tanh units, near the peak with almost no ridge", over_truth(weak))
    yield summary("hard: the six spectra with no noise", over_truth(synthetic_cases([0.0], rng)))
    yield summary("hard: the same with a noise of 0.3%", over_truth(synthetic_cases([0.003], rng)))

    x, y, coupling = np.maximum(pixels @ rng.standard_normal((784, 1000)), 0), targets[0], 0.1
    order = rng.permutation(len(x))
    x, y = x[order], y[order]
    ours = partial(lib.forecast, x[:PILOT], y[:PILOT], FULL, coupling)
    measure = partial(learning_curve, Ridge(FULL / coupling), x, y)
    yield race("forecast, 500×1,000", ours, "scikit-learn's learning_curve to 4,000", measure, 2)
    yield alone("forecast, 5,000×1,000", partial(lib.forecast, x, y, 40_000, coupling))
    for n in PILOT, 10 * PILOT:
        yield alone(f"estimate_spectrum, {n:,}×1,000", partial(lib.estimate_spectrum, x[:n], y[:n]))
    needed = partial(lib.samples_needed, x[:PILOT], y[:PILOT], 0.9, classes=True)
    yield alone("samples_needed with classes, 500×1,000", needed)
