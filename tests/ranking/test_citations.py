import io

import numpy as np
import pytest

import moiety as mo
from tests.helpers import dense, graph_of, planted, shared_file

METHODS = [mo.eigenfactor, mo.alef, lambda graph: mo.citerank(graph, years=[2000] * graph.n_nodes)]


def test_the_six_journals_of_west_and_bergstrom():
    graph = mo.read(
        shared_file("graphs/eigenfactor_example_citations.tsv"),
        nodes=shared_file("graphs/eigenfactor_example_journals.tsv"),
    )
    scores = mo.eigenfactor(graph, "articles")
    eigenfactors = [34.050896724, 17.203770308, 12.175446214, 3.653166437, 32.916720317, 0]
    influence = [1.589041847, 1.204263922, 0.340912494, 0.511443301, 2.304170422, 0]
    assert scores.values == pytest.approx(eigenfactors, abs=1e-9)
    assert scores.article_influence == pytest.approx(influence, abs=1e-9)
    assert scores.values == pytest.approx(graph.node_data["eigenfactor"], abs=2e-4)


def test_self_citations_are_removed_before_rows_are_normalised():
    assert mo.eigenfactor(graph_of("0>0:9 0>1 1>2")).values == pytest.approx([0, 35.0877, 64.9123], abs=1e-4)


def test_a_journal_without_articles_has_no_article_influence():
    influence = mo.eigenfactor(graph_of("0>1 1>2"), [1, 0, 1]).article_influence
    assert np.isnan(influence).tolist() == [False, True, False]


def test_eigenfactor_refuses_lost_counts():
    with pytest.raises(mo.InputError, match="repeats="):
        mo.eigenfactor(graph_of("0>1 0>1 0>2"))
    assert mo.eigenfactor(graph_of("0>1 0>1 0>2", repeats="sum"))[1] == pytest.approx(200 / 3)
    assert mo.eigenfactor(graph_of("0>1 0>1 0>2", repeats="first"))[1] == pytest.approx(50)


def test_alef_agrees_with_the_definition():
    graph = planted(300, 10, 6, weighted=True, directed=True)
    w = dense(graph) * (1 - np.eye(300))
    out = w.sum(1)
    expected = np.divide(out + w.sum(0), out, out=np.zeros(300), where=out > 0) @ w
    assert mo.alef(graph).values == pytest.approx(expected / expected.mean())


def test_citerank_agrees_with_its_series():
    graph, years = planted(200, 10, 6, directed=True), 1990 + np.arange(200) / 10
    w = dense(graph)
    term = traffic = np.exp(years / 2.6 - 770)
    for _ in range(60):
        term = 0.5 * (term / np.maximum(w.sum(1), 1)) @ w
        traffic = traffic + term
    assert mo.citerank(graph, years=years).values == pytest.approx(traffic / traffic.sum(), abs=1e-10)


def test_dates_are_not_years():
    with pytest.raises(mo.InputError, match="must hold numbers"):
        mo.citerank(graph_of("1>0"), years=np.array(["1999-01-01", "2003-01-01"], "datetime64[D]"))


@pytest.mark.parametrize("method", METHODS)
def test_direction_is_needed(method):
    with pytest.raises(mo.InputError, match="who cites whom"):
        method(mo.karate())
    with pytest.raises(mo.InputError, match="directed="):
        method(mo.read(io.BytesIO(b"0 1\n")))


@pytest.mark.parametrize("method", METHODS[:2])
def test_nothing_but_self_citations(method):
    with pytest.raises(mo.InputError, match="undefined"):
        method(graph_of("0>0 1>1"))
