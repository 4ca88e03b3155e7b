import numpy as np
import pytest

from services.linear.logistic import Prior, fit_logistic, fit_rising, sigmoid


@pytest.mark.parametrize("mean", [(0.0, 0.0, 0.0), (30.0, -20.0, 5.0)])
@pytest.mark.parametrize("noise", [0.0, 1.0])
def test_the_gradient_of_the_posterior_vanishes(mean, noise):
    random = np.random.default_rng(0)
    features = random.normal(size=(3, 500)).astype(np.float32)
    outcomes = [1, 2, -1] @ features + noise * random.logistic(size=500) > 0
    fitted = fit_logistic(features, outcomes, mean, 0.5)
    gradient = features @ (sigmoid(fitted @ features) - outcomes) + 0.5 * (fitted - mean)
    assert gradient == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(("true_slope", "fitted_slope"), [(-2, 0.5), (1.5, 1.5), (8, 3)])
def test_a_slope_stays_within_its_bounds_and_the_intercept_suits_it(true_slope, fitted_slope):
    random = np.random.default_rng(0)
    features = np.array([random.normal(size=5000), np.ones(5000)], dtype=np.float32)
    outcomes = [true_slope, 1] @ features + random.logistic(size=5000) > 0
    fitted = fit_rising(features, outcomes, Prior((1.0, 0.0), (0.1, 0.1), 0.5, 3.0))
    assert fitted[0] == pytest.approx(fitted_slope, rel=0.05)
    assert sigmoid(fitted @ features).mean() == pytest.approx(outcomes.mean(), abs=1e-3)


def test_sigmoid_does_not_overflow():
    with np.errstate(over="raise"):
        assert sigmoid([-1e9, 0, 1e9]) == pytest.approx([0, 0.5, 1])
