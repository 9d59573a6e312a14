import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import moiety as mo
from tests.helpers import degenerate, graph_of, graphs


@given(graphs(), st.sampled_from(["all", "in", "out"]), st.sampled_from([1.1, 2, 10**0.5]))
def test_against_counting(graph, mode, ratio):
    degrees, found = graph.degrees(mode), mo.degree_distribution(graph, mode)
    assert list(found.to_dict().items()) == sorted(Counter(degrees.tolist()).items())
    assert found.probabilities.tolist() == [np.mean(degrees == k) for k in found.degrees]
    assert found.ccdf.tolist() == [np.mean(degrees >= k) for k in found.degrees]
    bins = found.log_bins(ratio)
    ends = bins.degrees + bins.widths
    assert bins.counts.tolist() == np.histogram(degrees, np.r_[bins.degrees, ends[-1]] - 0.5)[0].tolist()
    assert np.array_equal(ends[:-1], bins.degrees[1:])
    assert (bins.densities * bins.widths).sum() == pytest.approx(1)


@degenerate
def test_degenerate_graphs(graph):
    found = mo.degree_distribution(graph)
    for result in found, found.log_bins():
        assert result.counts.sum() == graph.n_nodes
        assert not result.to_frame().isna().any(axis=None)
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
        mo.write(result, "degrees.csv")


def test_bins_start_at_exact_powers():
    star = mo.Graph.from_edges([(0, leaf) for leaf in range(1, 101)])
    assert mo.degree_distribution(star).log_bins(10**0.5).to_dict() == {1: 100, 4: 0, 10: 0, 32: 0, 100: 1}


def test_the_table():
    mo.write(mo.degree_distribution(graph_of("0>1 2>1 3>1"), "in"), "degrees.csv")
    assert Path("degrees.csv").read_text() == "degree,count,probability,ccdf\n0,3,0.75,1\n3,1,0.25,0.25\n"


def test_refusals():
    with pytest.raises(mo.InputError, match="`mode=`"):
        mo.degree_distribution(mo.karate(), "both")
    with pytest.raises(mo.InputError, match="`ratio=`"):
        mo.degree_distribution(mo.karate()).log_bins(1)
