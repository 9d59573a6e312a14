import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import moiety as mo
from tests.helpers import THREAD_COUNTS, shared_file

RIVALS = ("lognormal", "exponential", "cutoff")


def slow_fit(values, xmin, discrete):
    """Return the KS distance and alpha."""
    tail = values[values >= xmin]
    if not discrete:
        alpha = 1 + 1 / np.log(tail / xmin).mean()
        return stats.kstest(tail, stats.pareto(alpha - 1, scale=xmin).cdf).statistic, alpha
    mean_log = np.log(tail).mean()
    alpha = optimize.minimize_scalar(
        lambda a: a * mean_log + np.log(special.zeta(a, xmin)), bounds=(1.001, 150), options={"xatol": 1e-9}
    ).x
    steps = np.arange(xmin, tail.max() + 2)
    survival = special.zeta(alpha, steps) / special.zeta(alpha, xmin)
    return np.abs((tail >= steps[:, None]).mean(axis=1) - survival).max(), alpha


def test_known_answers():
    assert mo.fit_power_law([1] * 15 + [2, 2, 2, 3, 7], xmin=1).alpha == pytest.approx(2.6003, abs=5e-5)
    fit = mo.fit_power_law([1, 1.1, 1.2, 1.3, 1.5, 2], xmin=1)
    assert (fit.alpha, fit.discrete) == (pytest.approx(4.66164, abs=5e-6), False)
    assert fit.standard_error == pytest.approx((fit.alpha - 1) / 6**0.5)


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(5, 40), st.booleans())
def test_against_trying_every_xmin(seed, n, discrete):
    values = np.r_[1, 2, np.random.default_rng(seed).lognormal(1, 0.9, n)]
    values = np.ceil(values) if discrete else values
    (ks, alpha), xmin = min((slow_fit(values, x, discrete), x) for x in np.unique(values)[:-1])
    fit = mo.fit_power_law(values)
    assert (fit.xmin, fit.ks, fit.alpha) == pytest.approx((xmin, ks, alpha), rel=1e-5)
    assert fit.n_tail == np.sum(values >= xmin)


def test_a_long_scan_skips_no_better_xmin():
    values = np.random.default_rng(1).pareto(1.5, 1500)
    fits = [mo.fit_power_law(values, xmin=x) for x in np.sort(values)[:-1]]
    best = min(fits, key=lambda fit: fit.ks)
    assert mo.fit_power_law(values).to_dict() == best.to_dict()
    assert best.ks == pytest.approx(slow_fit(values, best.xmin, False)[0])


def test_an_xmin_that_is_not_a_value_and_the_standard_error():
    values = np.array([0, 1, 4, 4, 4, 5, 7, 12, 90])
    fit = mo.fit_power_law(values, xmin=3)
    assert (fit.ks, fit.alpha, fit.n, fit.n_tail) == pytest.approx((*slow_fit(values, 3, True), 8, 7))
    bend = np.log(special.zeta(fit.alpha + np.array([-1e-3, 0, 1e-3]), 3)) @ [1e6, -2e6, 1e6]
    assert fit.standard_error == pytest.approx((7 * bend) ** -0.5, rel=1e-5)


@pytest.mark.parametrize(("discrete", "xmin"), [(True, None), (True, 2), (False, None), (False, 1)])
def test_p_values_against_a_plain_bootstrap(discrete, xmin):
    random = np.random.default_rng(4)

    def draw(alpha, low, n):
        if not discrete:
            return low * (1 + random.pareto(alpha - 1, n))
        draws = random.zipf(alpha, 50 * n)
        return draws[draws >= low][:n]

    values = draw(1.8, 1, 120)
    fit = mo.fit_power_law(values, xmin=xmin)
    worse = []
    for _ in range(400):
        n_body = 0 if xmin else random.binomial(fit.n, 1 - fit.n_tail / fit.n)
        tail = draw(fit.alpha, fit.xmin, fit.n_tail if xmin else fit.n - n_body)
        replica = np.r_[random.choice(values[values < fit.xmin], n_body), tail]
        worse.append(mo.fit_power_law(replica, xmin=xmin).ks >= fit.ks)
    assert fit.p_value() == pytest.approx(np.mean(worse), abs=0.07)


def test_same_bits_at_any_thread_count():
    values = np.random.default_rng(0).pareto(2, 6000)
    found = set()
    for n_threads in THREAD_COUNTS:
        fit = mo.fit_power_law(values, n_threads=n_threads)
        found.add((*fit.to_dict().values(), fit.p_value(70, n_threads=n_threads)))
    assert len(found) == 1


def test_a_progress_callback_can_stop_the_bootstrap():
    def stop(label, fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mo.fit_power_law(np.random.default_rng(0).pareto(2, 5000)).p_value(10**6, progress=stop)


@pytest.mark.parametrize("discrete", [False, True])
def test_each_rival_wins_on_its_own_data(discrete):
    random = np.random.default_rng(0)
    samples = {
        "lognormal": (random.lognormal(3, 0.8, 20_000), {"mu": 3, "sigma": 0.8}),
        "exponential": (random.exponential(25, 20_000), {"rate": 0.04}),
        "cutoff": (random.gamma(0.5, 100, 50_000), {"alpha": 0.5, "rate": 0.01}),
    }
    for rival, (values, parameters) in samples.items():
        fit = mo.fit_power_law(values.round() if discrete else values, xmin=10)
        test = fit.compare(rival)
        assert test.parameters == pytest.approx(parameters, rel=0.05)
        assert test.log_ratio < 0
        assert test.p_value < 1e-9
        assert fit.p_value(20) == 0


def test_continuous_ratios_against_scipy():
    values = np.random.default_rng(0).lognormal(0, 1, 500)
    fit, tail = mo.fit_power_law(values, xmin=1), values[values >= 1]
    own = stats.pareto(fit.alpha - 1).logpdf(tail).sum()
    lognormal, cutoff = fit.compare("lognormal"), fit.compare("cutoff")
    laws = [
        (lognormal, stats.lognorm(lognormal.parameters["sigma"], scale=np.exp(lognormal.parameters["mu"]))),
        (fit.compare("exponential"), stats.expon(scale=tail.mean() - 1)),
    ]
    for test, law in laws:
        assert test.log_ratio == pytest.approx(own - (law.logpdf(tail) - law.logsf(1)).sum())
    alpha, rate = cutoff.parameters.values()
    total = stats.expon(scale=1 / rate).expect(lambda x: x**-alpha, lb=1) / rate
    assert cutoff.log_ratio == pytest.approx(own + (alpha * np.log(tail) + rate * tail + np.log(total)).sum())


@pytest.mark.parametrize(
    "values",
    [
        [1, 2],
        [0.5, 0.75],
        [1] * 10**5 + [2],
        [10**15, 10**15, 10**15 + 1],
        [1, 2**53],
        [1e-200, 3e-200, 9e-200],
        [1e200, 3e200, 9e200],
        [1e-200, 1, 1e200],
        [5e-324, 1.7e308, 1.7e308],
        [1, 1 + 2**-52],
    ],
    ids=lambda values: str(values[-3:]),
)
def test_extreme_values_give_numbers(values):
    fit = mo.fit_power_law(values)
    assert 1 < fit.alpha < np.inf
    assert 0 <= fit.ks <= 1
    assert 0 <= fit.p_value(50) <= 1
    for rival in RIVALS:
        test = fit.compare(rival)
        assert np.isfinite([test.log_ratio, test.normalized, test.p_value]).all()


def test_results():
    fit = mo.fit_power_law(mo.degree_distribution(mo.karate()))
    assert fit.to_dict() == mo.fit_power_law(mo.karate().degrees().astype(np.uint8)).to_dict()
    assert pickle.loads(pickle.dumps(fit)).p_value(100) == fit.p_value(100)
    for result in fit, fit.compare("cutoff"):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        mo.write(result, "law.csv")
        assert Path("law.csv").read_text().split("\n")[0] == ",".join(["law", *result.to_dict()])
        assert len(result.to_frame()) == 1


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "no values above 0"),
        ([0, 0], {}, "no values above 0"),
        ([3, 3, 0], {}, "every value above 0 is 3"),
        ([1, np.nan], {}, "value 1 is nan"),
        ([1, 2, -1], {}, "value 2 is -1"),
        (mo.karate(), {}, "graph.degrees()"),
        ([1, 2.5], {"discrete": True}, "not 2.5"),
        ([1, 2], {"xmin": 1.5}, "whole number"),
        ([1, 2], {"xmin": 2}, "leaves nothing to fit"),
        ([1, 2], {"xmin": 0}, "`xmin=`"),
    ],
)
def test_refusals(values, options, message):
    with pytest.raises(mo.InputError, match=message):
        mo.fit_power_law(values, **options)


def test_the_power_grid_as_igraph_and_powerlaw_fit_it():
    ends = re.findall(r"(?:source|target) (\d+)", shared_file("graphs/power.gml").read_text())
    fit = mo.fit_power_law(np.bincount(np.array(ends, int)))
    assert (fit.alpha, fit.xmin, fit.ks) == pytest.approx((7.6294, 10, 0.028608), rel=1e-4)
    assert fit.p_value() == pytest.approx(0.77, abs=0.04)
    tests = np.array([(test.log_ratio, test.p_value) for test in map(fit.compare, RIVALS)])
    assert tests == pytest.approx(
        np.array([(-0.00175, 0.956), (0.46813, 0.598), (-0.00528, 0.918)]), abs=5e-4
    )


def test_the_web_as_igraph_fits_it():
    web = mo.read(shared_file("graphs/web-NotreDame.net.gz"))
    fit = mo.fit_power_law(mo.degree_distribution(web, "in"))
    assert (fit.alpha, fit.xmin) == pytest.approx((1.98726, 1), abs=1e-4)


def test_preferential_attachment_has_exponent_3():
    assert mo.fit_power_law(mo.barabasi_albert(10**6, 5, seed=1).degrees()).alpha == pytest.approx(
        3, abs=0.15
    )
