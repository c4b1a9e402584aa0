"""The merging machinery against slow, obvious versions of itself."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.sparse import coo_matrix, csgraph

from superseg_nb.features.named import name_columns
from superseg_nb.features.scale_space import MARGIN, scale_space
from superseg_nb.graph.agglomeration import average_linkage, cophenetic_levels
from superseg_nb.graph.decision import agglomerate_by_voi
from superseg_nb.graph.hierarchy import connected_groups, single_linkage
from superseg_nb.graph.rag import RegionAdjacencyGraph
from superseg_nb.graph.uncertainty import PLAUSIBLE_LEVELS, uncertainty
from superseg_nb.methods.consensus.appearance import appearance
from superseg_nb.methods.consensus.cues import border_cues
from superseg_nb.methods.consensus.evidence import _paths
from superseg_nb.methods.consensus.perceptron import MultilayerPerceptron
from superseg_nb.superpixels.adjacency import adjacency

seeds = st.integers(0, 2**32 - 1)


def random_graph(rng):
    n = int(rng.integers(1, 16))
    pairs = np.column_stack(np.triu_indices(n, 1)).astype(np.int32)
    return n, pairs[rng.uniform(size=len(pairs)) < rng.uniform(0.1, 0.6)]


def together(groups):
    return groups[:, None] == groups


def greedy(n, pairs, cost_of):
    groups = np.arange(n)
    while options := {tuple(sorted(pair)) for pair in groups[pairs] if pair[0] != pair[1]}:
        costs = {(a, b): cost_of(groups == a, groups == b) for a, b in options}
        a, b = min(costs, key=costs.get)
        groups[groups == b] = a
        yield groups.copy(), costs[a, b]


def assert_same_merges(hierarchy, steps):
    steps = list(steps)
    assert np.allclose(hierarchy.levels, np.maximum.accumulate([c for _, c in steps]), atol=1e-5)
    for groups, _ in steps:
        assert np.array_equal(
            together(hierarchy.cut(n_segments=len(set(groups)))), together(groups)
        )


@given(seeds)
def test_groups_are_scipys_connected_components(seed):
    n, pairs = random_graph(np.random.default_rng(seed))
    theirs = csgraph.connected_components(coo_matrix((np.ones(len(pairs)), pairs.T), (n, n)))[1]
    assert np.array_equal(together(connected_groups(n, pairs)), together(theirs))


@given(seeds)
def test_average_linkage_is_the_greedy_rule(seed):
    rng = np.random.default_rng(seed)
    n, pairs = random_graph(rng)
    (lengths, probabilities), areas = (
        rng.uniform(0.01, 1, (2, len(pairs))),
        rng.uniform(0.001, 0.02, n),
    )

    def cost(a, b):
        between = a[pairs].any(axis=1) & b[pairs].any(axis=1)
        factor = min(1, areas[a].sum() / 0.02, areas[b].sum() / 0.02) ** 0.3
        return np.average(probabilities[between], weights=lengths[between]) * factor

    assert_same_merges(
        average_linkage(pairs, lengths, probabilities, areas), greedy(n, pairs, cost)
    )


@given(seeds)
def test_agglomeration_follows_the_expected_voi(seed):
    rng = np.random.default_rng(seed)
    n, pairs = random_graph(rng)
    areas, upper = rng.dirichlet(np.ones(n) * 3), np.triu(rng.uniform(size=(n, n)), 1)
    probabilities = upper + upper.T + np.eye(n)

    def terms(part):
        shared = probabilities[part][:, part] @ areas[part]
        return np.array(
            [areas[part].sum() * np.log(areas[part].sum()), areas[part] @ np.log(shared)]
        )

    def level(a, b):
        cost, gain = terms(a | b) - terms(a) - terms(b)
        apart = 1 - np.average(probabilities[a][:, b], weights=np.outer(areas[a], areas[b]))
        return max(1 - gain / cost, apart / 2)

    first = next(greedy(n, pairs, level), None)
    hierarchy = agglomerate_by_voi(probabilities, areas, pairs, cut=1.0)
    if first is not None and hierarchy.levels[0] > 0:
        assert_same_merges(hierarchy, greedy(n, pairs, level))
    assert len(hierarchy.merges) == n - connected_groups(n, pairs).max() - 1


@given(seeds)
def test_atoms_meet_at_the_first_cut_that_joins_them(seed):
    rng = np.random.default_rng(seed)
    n, pairs = random_graph(rng)
    hierarchy = average_linkage(pairs, *rng.uniform(0.01, 1, (2, len(pairs))), np.full(n, 0.01))
    every = np.indices((n, n)).reshape(2, -1).T
    cuts = [hierarchy.cut(n_segments=n - done) for done in range(len(hierarchy.merges) + 1)]
    apart = sum(~together(cut) for cut in cuts).ravel()
    assert np.array_equal(cophenetic_levels(hierarchy, every)[0], apart - 1)


@given(seeds, st.integers(1, 9), st.integers(0, 1100))
def test_network_is_a_matrix_product(seed, n_inputs, n_cases):
    rng = np.random.default_rng(seed)
    weights, biases, outputs, offset, inputs = (
        rng.normal(size=shape).astype(np.float32)
        for shape in ((n_inputs, 5), 5, 5, (), (n_inputs, n_cases))
    )
    logits = np.maximum(inputs.T @ weights + biases, 0) @ outputs + offset
    evidence = name_columns(map(str, range(n_inputs)), inputs.T)
    found = MultilayerPerceptron(tuple(evidence), weights, biases, outputs, offset).predict(
        evidence
    )
    assert np.allclose(found, 1 / (1 + np.exp(-logits)), atol=1e-5)


@given(seeds, st.integers(1, 12), st.integers(1, 12), st.sampled_from([1, 2, 3, 5]))
def test_cues_and_appearance_match_plain_array_arithmetic(seed, height, width, count):
    rng = np.random.default_rng(seed)
    channels = rng.uniform(0, 100, (count, height, width)).astype(np.float32)
    labels = rng.integers(0, 4, (height, width))
    labels[0, 0] = 1
    labels = (np.unique(np.append(labels, 0), return_inverse=True)[1][:-1]).reshape(labels.shape)
    labels, space = labels.astype(np.int32), scale_space(channels)
    taps = np.outer([1, 2, 1], [1, 2, 1])[None] / 16
    assert np.allclose(space[1], ndimage.convolve(space[0], taps, mode="nearest"), atol=1e-3)

    def inner(plane, down=0, right=0):
        return np.roll(plane, (-down, -right), (-2, -1))[..., MARGIN:-MARGIN, MARGIN:-MARGIN]

    def means(values):
        return ndimage.mean(values, labels, np.arange(1, labels.max() + 1))

    looks = appearance(space, labels, np.bincount(labels.ravel())[1:])
    vertical = np.abs(inner(space[3, 0], 2) - inner(space[3, 0], -2))
    assert np.allclose(looks["vertical_energy_3"], means(vertical), atol=1e-3)
    squares = np.c_[looks["lightness_squared"], looks["colour_squared"]]
    assert np.allclose(squares.T, [means(channel**2) for channel in channels], rtol=1e-4)
    colour_detail = np.abs(inner(space[1, 1:]) - inner(space[2, 1:])).sum(axis=0)
    assert np.allclose(looks["colour_energy_2"], means(colour_detail), atol=1e-3)

    graph, fine = adjacency(labels), inner(space[1]).reshape(count, -1)
    cues = border_cues(space, labels, graph)
    for edge in range(len(graph.pairs)):
        cracks = graph.cracks[graph.crack_edges == edge]
        low, high = np.take_along_axis(cracks, labels.ravel()[cracks].argsort(axis=1), axis=1).T
        steps = fine[:, high] - fine[:, low]
        net = steps.mean(axis=1)
        expected = np.abs(steps[0]).mean(), abs(net[0]), np.linalg.norm(net[1:])
        names = "lightness_across_1", "lightness_step_1", "colour_step_1"
        assert np.allclose([cues[name][edge] for name in names], expected, atol=1e-3)


@given(seeds)
def test_uncertainty_is_the_mean_shortfall_in_overlap_with_other_cuts(seed):
    rng = np.random.default_rng(seed)
    n, pairs = random_graph(rng)
    hierarchy, areas = single_linkage(n, pairs, rng.uniform(size=len(pairs))), rng.integers(1, 9, n)
    groups = hierarchy.cut(level=0.5)
    ours, others = together(groups), [together(hierarchy.cut(level=x)) for x in PLAUSIBLE_LEVELS]
    overlap = np.mean([(ours & each) @ areas / ((ours | each) @ areas) for each in others], axis=0)
    agreeing = ~ours[*pairs.T] * 1.0
    assert np.allclose(uncertainty(hierarchy, groups, areas, pairs, agreeing), 1 - overlap)


@given(seeds)
def test_paths_are_scipys_shortest_paths(seed):
    rng = np.random.default_rng(seed)
    n, pairs = random_graph(rng)
    p = rng.uniform(0.01, 1, len(pairs)).astype(np.float32)
    graph = RegionAdjacencyGraph(np.ones(n), pairs, np.ones(len(pairs)), {}, {"probability": p})
    every = np.column_stack(np.triu_indices(n, 1))
    found = _paths(graph, every)

    def scipys(costs):
        matrix = coo_matrix((costs, pairs.T), (n, n)).tocsr()
        matrix.eliminate_zeros()
        return csgraph.shortest_path(matrix, directed=False)[*every.T]

    costs = {"probability": p + 0.01, "strong_probability": p**3 + 0.003, "borders": p**0}
    for name, cost in costs.items():
        assert np.allclose(np.exp(found[f"path_{name}"]), scipys(cost).clip(max=30), rtol=1e-5)
    strongest = np.ones(len(every))
    for limit in np.sort(p)[::-1]:
        strongest[np.isfinite(scipys(1.0 * (p <= limit)))] = limit
    assert np.array_equal(found["path_strongest_border"], strongest)
