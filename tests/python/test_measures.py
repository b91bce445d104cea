"""The elastic measures, beside the libraries that define them, and through each job."""

import math

import numpy as np
import pytest

import nearfar as nf
from support import assert_same, ragged_walks, walk, walks

OF_AEON = [
    ("twe", {"nu": 0.05, "lmbda": 0.4}),
    ("erp", {"g": -0.5}),
    ("lcss", {"epsilon": 1.5}),
    ("wdtw", {"g": 0.3}),
    ("adtw", {"warp_penalty": 0.3}),
]
SYMMETRIC = [{"metric": name, "metric_params": params} for name, params in OF_AEON] + [
    {"derivative": True},
    {"derivative": True, "metric": "euclidean", "normalize": "z"},
    {"radius": "10%"},
    {"itakura": 2},
    {"cost": "cosine"},
    {"cost": "euclidean", "step": "symmetric2"},
]
DIRECTED = [{"step": "asymmetric"}, {"metric": "soft-dtw"}, {"itakura": 1.37, "metric": "twe"}]


def series(count, channels, least=4):
    return [x for x in ragged_walks(count, 40, channels=channels) if len(x) >= least]


def matrix_of(function, X):
    return np.array([[function(x, y) for y in X] for x in X])


def assert_close(found, wanted):
    np.testing.assert_allclose(found, wanted, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("channels", [None, 3])
@pytest.mark.parametrize(("name", "params"), OF_AEON)
def test_aeon(peer, device, name, params, channels):
    theirs, X = getattr(peer("aeon.distances"), f"{name}_distance"), series(10, channels, 1)
    options = {"metric": name, "channels_first": False, "device": device}
    for own in (params, {}):
        wanted = matrix_of(lambda x, y, own=own: theirs(x.T, y.T, **own), X)
        assert_close(nf.distances(X, metric_params=own, **options), wanted)
    even = walks(6, 40, channels=channels)
    wanted = matrix_of(lambda x, y: theirs(x.T, y.T, window=0.1, **params), even)
    assert_close(nf.distances(even, radius="10%", metric_params=params, **options), wanted)


@pytest.mark.parametrize("channels", [None, 3])
def test_aeons_derivatives(peer, device, channels):
    distances, X = peer("aeon.distances"), series(10, channels)
    for name, theirs in [("dtw", distances.ddtw_distance), ("wdtw", distances.wddtw_distance)]:
        found = nf.distances(X, metric=name, derivative=True, root=False, device=device)
        assert_close(found, matrix_of(lambda x, y, theirs=theirs: theirs(x.T, y.T), X))


@pytest.mark.parametrize(
    ("options", "errors"),
    [
        ({"metric": "twe"}, 4),
        ({"metric": "erp"}, 6),
        ({"metric": "lcss"}, 40),
        ({"metric": "wdtw"}, 11),
        ({"metric": "adtw"}, 13),
        ({"derivative": True}, 1),
    ],
)
def test_the_known_errors_on_gun_point(shared_data, device, options, errors):
    test, train = (nf.load(shared_data / f"ucr/GunPoint_{part}.ts") for part in ("TEST", "TRAIN"))
    nearest = nf.neighbors(test.data, train.data, device=device, **options)
    assert np.sum(train.labels[nearest.indices[:, 0]] != test.labels) == errors


@pytest.mark.parametrize("channels", [None, 3])
@pytest.mark.parametrize("gamma", [1e-4, 1, 1e3])
def test_tslearns_soft_dtw(peer, device, gamma, channels):
    theirs, X = peer("tslearn.metrics").soft_dtw, series(8, channels, 1)
    wanted = matrix_of(lambda x, y: theirs(x, y, gamma), X)
    options = {"metric": "soft-dtw", "metric_params": {"gamma": gamma}, "device": device}
    assert_close(nf.distances(X, **options), wanted)
    singles = nf.distances([x.astype(np.float32) for x in X], **options)
    np.testing.assert_allclose(singles, wanted, rtol=1e-4, atol=1e-5 * gamma)


@pytest.mark.parametrize("slope", [1.37, 2, 3.5])
def test_tslearns_parallelogram(peer, device, slope):
    theirs, X = peer("tslearn.metrics").dtw, [walk(n, n) for n in (201, 203, 210, 210, 239)]
    wanted = matrix_of(lambda x, y: theirs(x, y, itakura_max_slope=slope), X)
    assert_close(nf.distances(X, itakura=slope, device=device), wanted)
    assert_close(matrix_of(lambda x, y: nf.align(x, y, itakura=slope).distance, X), wanted)


@pytest.mark.parametrize("cost", ["euclidean", "cosine"])
@pytest.mark.parametrize("step", ["symmetric1", "symmetric2", "asymmetric"])
def test_dtw_pythons_steps(peer, device, step, cost):
    x, y = walk(170, 1, channels=4), walk(230, 2, channels=4)
    theirs = peer("dtw").dtw(x, y, dist_method=cost, step_pattern=step, keep_internals=True)
    assert_close(nf.dtw(x, y, cost=cost, step=step, device=device), theirs.distance)
    for found in (
        nf.align(x, y, cost=cost, step=step),
        nf.align(costs=theirs.localCostMatrix, step=step),
    ):
        assert_close(found.distance, theirs.distance)
        assert found.path.T.tolist() == [theirs.index1.tolist(), theirs.index2.tolist()]
        if step == "symmetric1":
            assert found.normalized_distance is None
        else:
            assert_close(found.normalized_distance, theirs.normalizedDistance)


def test_dtw_pythons_open_ends(peer):
    x, y = walk(60, 1, channels=2), walk(400, 2, channels=2)
    theirs = peer("dtw").dtw(x, y, step_pattern="asymmetric", open_begin=True, open_end=True)
    found = nf.align(x, y, cost="euclidean", step="asymmetric", open_ends=True)
    assert_close(found.normalized_distance, theirs.normalizedDistance)
    assert found.path[:, 1].tolist() == theirs.index2.tolist()


@pytest.mark.parametrize("open_ends", [False, True])
@pytest.mark.parametrize("cost", ["euclidean", "cosine"])
def test_librosa(peer, cost, open_ends):
    x, y = walk(150, 1, channels=12).T, walk(260, 2, channels=12).T
    sums, path = peer("librosa").sequence.dtw(x, y, metric=cost, subseq=open_ends)
    found = nf.align(x, y, cost=cost, open_ends=open_ends, channels_first=True)
    assert_close(found.distance, sums[tuple(path[0])])
    assert found.path.tolist() == path[::-1].tolist()


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int16])
def test_given_costs_may_be_negative_and_strided(dtype):
    costs = np.random.default_rng(0).integers(-9, 30, (130, 75)).astype(dtype).T
    sums = np.full((76, 131), np.inf)
    sums[0, 0] = 0
    for i, j in np.ndindex(costs.shape):
        sums[i + 1, j + 1] = costs[i, j] + min(sums[i, j], sums[i, j + 1] + 2, sums[i + 1, j] + 2)
    found = nf.align(costs=costs, penalty=2)
    asides = (np.diff(found.path, axis=0).sum(axis=1) == 1).sum()
    assert found.distance == sums[-1, -1] == costs[tuple(found.path.T)].sum() + 2 * asides


@pytest.mark.parametrize("channels", [None, 2])
def test_a_share_is_of_each_pairs_longer_length(device, channels):
    X = ragged_walks(9, 120, channels=channels)
    found = nf.distances(X, radius="7%", channels_first=False, device=device)

    def by_radius(x, y):
        radius = math.ceil(7 * max(len(x), len(y)) / 100)
        return nf.dtw(x, y, radius=radius, channels_first=False)

    assert_close(found, matrix_of(by_radius, X))
    assert_same(found, matrix_of(lambda x, y: nf.dtw(x, y, radius="7%", channels_first=False), X))


@pytest.mark.parametrize("options", SYMMETRIC + DIRECTED, ids=str)
def test_the_jobs_follow_the_distances(device, options):
    X, options = walks(150, 40, np.float32, channels=2), options | {"device": device}
    matrix = nf.distances(X, X, **options)
    assert_same(nf.distances(X, **options), matrix)
    others = matrix + np.diag(np.full(len(X), np.inf, np.float32))
    assert_same(nf.neighbors(X, k=3, **options).indices, others.argsort(kind="stable")[:, :3])
    limit = np.sort(matrix, axis=None)[600]
    close = nf.pairs(X, X, max_distance=limit, **options)
    assert_same(np.array([close.first, close.second]), np.array(np.nonzero(matrix <= limit)))


@pytest.mark.parametrize("options", SYMMETRIC, ids=str)
def test_picks_and_maps_follow_the_distances(device, options):
    X, options = walks(90, 40, channels=2), options | {"device": device}
    matrix, picks = nf.distances(X, **options), [0]
    while len(picks) < 8:
        nearest = matrix[picks].min(axis=0)
        nearest[picks] = -1
        picks.append(nearest.argmax())
    assert nf.sample(X, count=8, **options).indices.tolist() == picks
    geodesics = nf.embed(X, neighbors=89, geodesics=True, **options).geodesics
    assert_close(geodesics, nf.shortest_paths(matrix, missing=np.inf).distances)


@pytest.mark.parametrize("options", [{}, {"step": "asymmetric"}, {"derivative": True}], ids=str)
def test_open_ends_give_positions(device, options):
    X, Y = series(7, 2), [walk(n, n, channels=2) for n in (500, 90, 333)]
    options = options | {"cost": "euclidean", "open_ends": True}
    near = nf.neighbors(X, Y, k=2, device=device, **options)
    lost = 2 * ("derivative" in options)
    for (query, rank), index in np.ndenumerate(near.indices):
        path = nf.align(X[query], Y[index], **options).path
        found = near.starts[query, rank], near.ends[query, rank]
        assert found == (path[0, 1], path[-1, 1] + 1 + lost)
    # Under a limit, the pairs are traced in turn.
    assert_same(nf.neighbors(X, Y, k=2, memory_limit=1e8, **options).starts, near.starts)
    assert nf.neighbors(X, Y).starts is None


def test_ragged_derivatives_are_picked_by_their_indices(device):
    X = series(30, None)
    matrix = nf.distances(X, derivative=True)
    picks = nf.sample(X, count=2, start=5, derivative=True, device=device)
    assert picks.indices.tolist() == [5, matrix[5].argmax()]


def test_a_match_may_be_far_longer_than_its_query():
    y = np.concatenate([np.full(50, 9.0), [0], np.ones(400), [2], np.full(50, 9.0)])
    near = nf.neighbors([[0, 1, 2]], [y], open_ends=True)
    assert (near.starts.item(), near.ends.item(), near.distances.item()) == (50, 452, 0)


@pytest.mark.parametrize("options", [{}, {"metric": "erp"}, {"metric": "msm"}, {"metric": "lcss"}])
@pytest.mark.parametrize("ragged", [False, True])
def test_the_best_radius_has_the_fewest_errors(device, ragged, options):
    for seed in range(3):
        X = walks(40, 24, seed=seed, channels=2 if seed == 2 else None).round()
        labels = X.reshape(40, -1).argmax(axis=1) % 2
        X = [x[: 18 + at % 7] for at, x in enumerate(X)] if ragged else X
        errors = [
            np.sum(labels[nf.neighbors(X, radius=radius, **options).indices[:, 0]] != labels)
            for radius in range(24)
        ]
        assert nf.best_radius(X, labels, device=device, **options) == np.argmin(errors)


def test_a_share_in_search_and_kmeans(device):
    queries, recording = [walk(30, 1), walk(70, 2)], walk(2000, 3)
    options = {"metric": "dtw", "device": device}
    found = nf.search_many(queries, recording, k=3, radius="10%", **options)
    for query, own, radius in zip(queries, found, (3, 7), strict=True):
        assert_same(
            own.distances, nf.search(query, recording, k=3, radius=radius, **options).distances
        )
    X = walks(30, 20, channels=2)
    fit = nf.kmeans(X, 3, radius="12%", **options)
    assert_same(fit.centers, nf.kmeans(X, 3, radius=3, **options).centers)
    assert_same(fit.assign(X), fit.labels)


def test_tiny_frames_are_scaled_up(device):
    X, options = walks(5, 20, channels=3), {"cost": "euclidean", "device": device}
    wanted = np.ldexp(nf.distances(X, penalty=0.5, **options), -600)
    assert_same(nf.distances(np.ldexp(X, -600), penalty=np.ldexp(0.5, -600), **options), wanted)


X2 = walks(4, 10, channels=2)


@pytest.mark.parametrize(
    ("call", "options", "said"),
    [
        (nf.distances, {"metric": "soft-dtw", "metric_params": {"gamma": 0}}, "gamma must be from"),
        (nf.distances, {"metric": "twe", "metric_params": {"nu": -1}}, "nu must be finite, and 0"),
        (nf.distances, {"metric": "erp", "metric_params": {"g": np.nan}}, "g must be finite"),
        (nf.distances, {"metric": "wdtw", "metric_params": {"g": 500}}, "weights underflow"),
        (nf.distances, {"metric": "lcss", "cost": "cosine"}, "`cost` does not apply"),
        (nf.distances, {"metric": "twe", "step": "symmetric2"}, "`step` does not apply"),
        (nf.distances, {"metric": "cosine", "derivative": True}, "`derivative` does not apply"),
        (nf.distances, {"radius": "101%"}, "a share from 0% to 100%, not '101%'"),
        (nf.distances, {"radius": "auto"}, "best_radius"),
        (nf.distances, {"radius": "5%", "itakura": 2}, "itakura cannot be combined with radius"),
        (nf.distances, {"itakura": 0.5}, "itakura must be from 1"),
        (nf.distances, {"step": "symmetric2", "penalty": 1}, "`penalty` needs"),
        (nf.distances, {"step": "symmetric2", "open_ends": True}, "favour short stretches"),
        (nf.distances, {"step": "asymmetric", "condensed": True}, "not symmetric"),
        (nf.sample, {"metric": "soft-dtw", "count": 2}, "can be negative"),
        (nf.embed, {"step": "asymmetric"}, "not symmetric"),
        (lambda X, **o: nf.kmeans(X, 2, metric="dtw", **o), {"derivative": True}, "kmedoids"),
        (lambda X, **o: nf.kmeans(X, 2, **o), {"metric": "erp"}, "a mean minimises no other"),
        (
            lambda X, **o: nf.kmeans([X[0], X[1, :4]], 2, metric="dtw", **o),
            {"radius": "50%"},
            "one band",
        ),
        (lambda X, **o: nf.search(X[0, :4], X[1], **o), {"metric": "twe"}, "lower bounds"),
        (lambda X, **o: nf.search(X[0, :4], X[1], **o), {"radius": "5%"}, "radius needs"),
        (lambda X, **o: nf.align(X[0], X[1], **o), {"metric": "soft-dtw"}, "no one path"),
        (lambda X, **o: nf.dtw(X[0, :4], X[1], **o), {"step": "asymmetric"}, "no path from x to y"),
        (lambda X, **o: nf.align(X[0, :3], X[1], **o), {"itakura": 1.1}, "fits the parallelogram"),
        (lambda X, **o: nf.dtw(X[0, :2], X[1], **o), {"derivative": True}, "but x has 2"),
        (lambda X, **o: nf.sample([X[0], X[1, :9]], count=2, **o), {"itakura": 2}, "symmetric"),
        (lambda X, **o: nf.align(costs=X[0], **o), {"cost": "cosine"}, "a matrix of costs"),
        (lambda X, **o: nf.align(costs=X[0] * np.inf, **o), {}, "costs"),
        (lambda X, **o: nf.best_radius(X, [0, 1], **o), {}, "2 labels, but X has 4"),
        (lambda X, **o: nf.best_radius(X, [0, 1] * 2, **o), {"radius": 1}, "choosing a radius"),
    ],
)
def test_what_is_refused(call, options, said):
    with pytest.raises(ValueError, match=said):
        call(X2, **options)


def test_a_silent_frame_is_named(device):
    X = [walk(n, channels=2) for n in (9, 5, 7)]
    X[2][3] = 0
    with pytest.raises(ValueError, match="X: series 2 has only zeros at sample 3"):
        nf.distances(X, cost="cosine", device=device)


@pytest.mark.parametrize("options", SYMMETRIC + DIRECTED, ids=str)
def test_the_classifier(peer, options):
    peer("sklearn")
    from nearfar.estimators import KNeighborsClassifier

    X, params = walks(30, 20), dict(options)
    metric, params = params.pop("metric", "dtw"), params.pop("metric_params", {}) | params
    fitted = KNeighborsClassifier(1, metric=metric, metric_params=params).fit(X[:20], [0, 1] * 10)
    assert_same(fitted.kneighbors(X[20:])[0], nf.neighbors(X[20:], X[:20], **options).distances)
