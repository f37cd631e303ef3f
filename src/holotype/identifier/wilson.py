"""The 95% interval of a share, by Wilson's method, which also holds near 0 and 1 and for few trials."""

from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(share: float, trials: float) -> tuple[float, float]:
    pull = _Z**2 / trials
    middle = (share + pull / 2) / (1 + pull)
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5 / (1 + pull)
    return max(middle - reach, 0), min(middle + reach, 1)
