"""Logistic regression with an offset and a penalty for each weight, which scikit-learn's lacks."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fit_logistic(
    features: np.ndarray, target: np.ndarray, offset: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """The weights, which stay at zero without evidence. `target` may be a share of readers."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = offset + features @ weights
        value = (np.logaddexp(0, logits) - target * logits).sum() + penalty @ weights**2 / 2
        return value, (expit(logits) - target) @ features + penalty * weights

    def hessian(weights: np.ndarray) -> np.ndarray:
        return curvature(features, expit(offset + features @ weights), penalty)

    options = {"gtol": 1e-2, "initial_trust_radius": 5.0}
    return minimize(
        loss, np.zeros(len(penalty)), jac=True, hess=hessian, method="trust-exact", options=options
    ).x


def curvature(features: np.ndarray, chance: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    weighted = features * np.sqrt(chance * (1 - chance))[:, None]
    return weighted.T @ weighted + np.diag(penalty)
