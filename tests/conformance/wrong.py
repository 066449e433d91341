"""Wrong trainers: a good solver with one realistic mistake each."""

import numpy as np

from tests.conformance import right
from tests.conformance.right import EVERYTHING, LINEAR, costs, gram, only_w, reply, smo, terms

WRONG = {}


def solved(request, **settings):
    return smo(request, **{"tol": 1e-5, "steps": 20_000} | settings)


def wrong(train):
    WRONG[train.__name__] = train
    return train


def asks(name, change):
    """It solves another request than the one given."""
    WRONG[name] = lambda request: solved(request | change(request))


def answers(name, change):
    """It solves the request, and spoils the answer in a way that keeps it consistent."""

    def train(request):
        answer = solved(request)
        return reply(request, *change(request, answer["coef"], answer["b"]))

    WRONG[name] = train


def cost(name, change):
    asks(name, lambda r: {"C": r["C"] and change(r["C"], r)})


def kernel(name, kind, key, change):
    def changed(request):
        spec = request["kernel"]
        return {"kernel": spec | {key: change(spec[key], request)}} if spec["type"] == kind else {}

    asks(name, changed)


def features(name, change):
    asks(name, lambda r: {key: change(r[key], r["X"]) for key in ("X", "probe")})


def weights(name, change):
    key = "sample_weight"
    asks(name, lambda r: {key: change(r[key])} if key in r else {})


def keeps(name, chosen):
    """It trains on some of the rows only."""

    def train(request):
        kept = np.isin(np.arange(len(request["y"])), chosen(request))
        if request["task"] == "classification" and len(set(request["y"][kept])) < 2:
            return solved(request)
        part = {key: request[key][kept] for key in request.keys() & {"X", "y", "sample_weight"}}
        answer, coef = solved(request | part), np.zeros(len(kept))
        coef[kept] = answer["coef"]
        return answer | {"coef": coef}

    WRONG[name] = train


def is_free(request, coef):
    return (abs(coef) > 1e-9) & (abs(coef) < costs(request) - 1e-9)


def residuals(request, coef):
    edge = np.sign(coef) * request.get("epsilon", 0)
    return request["y"] - edge - gram(request["kernel"], request["X"], request["X"]) @ coef


def mean(values):
    return values.sum() / max(len(values), 1)


def unless_free(name, fallback):
    answers(name, lambda r, c, b: (c, b if is_free(r, c).any() else fallback(r, c, b)))


def balanced(request, counted):
    y, weight = request["y"], request.get("sample_weight", np.ones(len(request["y"])))
    if request["task"] == "regression":
        return {}
    totals = np.array([counted[y == label].sum() for label in y])
    return {"sample_weight": weight * counted.sum() / (2 * totals)}


def spread(X):
    return np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


cost("c_1_percent_high", lambda C, r: C * 1.01)
cost("c_1_percent_low", lambda C, r: C * 0.99)
cost("c_over_n", lambda C, r: C / len(r["y"]))
cost("c_doubled", lambda C, r: 2 * C)
cost("lambda_for_c", lambda C, r: 1 / C)
cost("c_at_most_1000", lambda C, r: min(C, 1000))
cost("c_at_least_a_hundredth", lambda C, r: max(C, 0.01))
cost("c_printed_to_two_places", lambda C, r: round(C, 2))
asks("hard_margin_is_c_1000", lambda r: {"C": r["C"] or 1000})
asks("classes_balanced_unasked", lambda r: balanced(r, np.ones(len(r["y"]))))

answers("b_off_by_a_hundredth", lambda r, c, b: (c, b + 0.01))
answers("rho_for_b", lambda r, c, b: (c, -b))
answers("b_over_all_support_vectors", lambda r, c, b: (c, mean(residuals(r, c)[c != 0])))
answers("b_clipped", lambda r, c, b: (c, np.clip(b, -5, 5)))
answers("first_label_is_positive", lambda r, c, b: (c * np.sign(r["y"][0]), b * np.sign(r["y"][0])))
answers("unsigned_alpha", lambda r, c, b: (abs(c), b))
answers("small_alphas_pruned", lambda r, c, b: (c * (abs(c) > 1e-3), b))
answers("alphas_to_four_places", lambda r, c, b: (c.round(4), b))
answers("grouped_by_class", lambda r, c, b: (c[np.argsort(r["y"], kind="stable")], b))
unless_free("b_zero_if_none_free", lambda r, c, b: 0.0)
unless_free("b_nan_if_none_free", lambda r, c, b: np.nan)
unless_free("b_mean_if_none_free", lambda r, c, b: mean(residuals(r, c)[c != 0]))
unless_free("b_negated_if_none_free", lambda r, c, b: -b)
unless_free("b_from_first_row_if_none_free", lambda r, c, b: residuals(r, c)[0])
unless_free("b_a_hundredth_off_if_none_free", lambda r, c, b: b + 0.01)
unless_free("b_a_tenth_off_if_none_free", lambda r, c, b: b + 0.1)
answers("svr_b_is_mean_y_without_vectors", lambda r, c, b: (c, b if c.any() else r["y"].mean()))

kernel("gamma_2_percent_high", "rbf", "gamma", lambda gamma, r: gamma * 1.02)
kernel("gamma_1_percent_low", "rbf", "gamma", lambda gamma, r: gamma * 0.99)
kernel("gamma_read_as_sigma", "rbf", "gamma", lambda gamma, r: 1 / (2 * gamma**2))
kernel("gamma_halved", "rbf", "gamma", lambda gamma, r: gamma / 2)
kernel("gamma_from_the_data", "rbf", "gamma", lambda gamma, r: 1 / (r["X"].var() + 1e-3))
kernel("poly_gamma_ignored", "poly", "gamma", lambda gamma, r: 1)
kernel("coef0_zero_means_default", "poly", "coef0", lambda coef0, r: coef0 or 1)
kernel("degree_at_most_3", "poly", "degree", lambda degree, r: min(degree, 3))

features("standardised", lambda Z, X: (Z - X.mean(axis=0)) / spread(X))
features("centred", lambda Z, X: Z - X.mean(axis=0))
features("min_max_without_guard", lambda Z, X: np.where(np.ptp(X, axis=0) > 0, Z, np.nan))
features("last_column_ignored", lambda Z, X: Z[:, : max(1, Z.shape[1] - 1)])
features("only_64_columns", lambda Z, X: Z[:, :64])
features("half_precision", lambda Z, X: Z.astype(np.float16).astype(float))
features("two_decimal_places", lambda Z, X: Z.round(2))

keeps("last_row_ignored", lambda r: range(len(r["y"]) - 1))
keeps("first_row_ignored", lambda r: range(1, len(r["y"])))
keeps("duplicates_merged", lambda r: np.unique(r["X"], axis=0, return_index=True)[1])
keeps("empty_rows_dropped", lambda r: np.flatnonzero(r["X"].any(axis=1)))
keeps("only_256_rows", lambda r: range(256))

weights("weights_ignored", np.ones_like)
weights("weights_normalised", lambda weight: weight / weight.mean())
weights("weights_rounded_up", np.ceil)
weights("weights_squared", np.square)
weights("zero_weight_means_one", lambda weight: np.where(weight > 0, weight, 1))

asks("epsilon_halved", lambda r: {"epsilon": r.get("epsilon", 0) / 2})
asks("epsilon_2_percent_high", lambda r: {"epsilon": r.get("epsilon", 0) * 1.02})
asks("epsilon_zero_means_default", lambda r: {"epsilon": r.get("epsilon") or 0.1})


@wrong
def stops_at_a_hundredth(request):
    return solved(request, tol=1e-2)


@wrong
def stops_after_1000_steps(request):
    return solved(request, tol=1e-3, steps=1000)


@wrong
def stops_after_one_pass(request):
    return solved(request, steps=len(request["y"]))


def rounded_cache(request, precision=np.float32):
    K = gram(request["kernel"], request["X"], request["X"])
    return solved(request, K=K.astype(precision).astype(float))


@wrong
def half_precision_cache(request):
    return rounded_cache(request, np.float16)


@wrong
def ridge_on_the_diagonal(request):
    K = gram(request["kernel"], request["X"], request["X"])
    return solved(request, K=K + 1e-4 * np.eye(len(K)))


def distance_expanded(request, precision=float):
    if request["kernel"]["type"] != "rbf":
        return solved(request)
    dots = (request["X"] @ request["X"].T).astype(precision).astype(float)
    squares = np.diag(dots)[:, None] + np.diag(dots) - 2 * dots
    return solved(request, K=np.exp(-request["kernel"]["gamma"] * squares.clip(0)))


@wrong
def distance_expanded_in_half_precision(request):
    return distance_expanded(request, np.float16)


@wrong
def squared_hinge(request):
    if request["C"] is None or request["task"] == "regression" or "sample_weight" in request:
        return solved(request)
    K = gram(request["kernel"], request["X"], request["X"])
    return solved(request | {"C": None}, K=K + np.eye(len(K)) / (2 * request["C"]))


@wrong
def penalised_intercept(request):
    rows, sign, target, bound = terms(request)
    Q = (gram(request["kernel"], request["X"], request["X"]) + 1)[np.ix_(rows, rows)]
    Q, alpha = Q * np.outer(sign, sign), np.zeros(len(rows))
    for i in list(range(len(rows))) * 200:
        alpha[i] = min(max(alpha[i] + (target[i] - Q[i] @ alpha) / Q[i, i], 0), bound[i])
    return reply(request, np.bincount(rows, sign * alpha), sign @ alpha)


@wrong
def rows_numbered_after_dropping_idle_ones(request):
    answer = solved(request)
    return answer | {"coef": answer["coef"][np.argsort(answer["coef"] == 0, kind="stable")]}


@wrong
def infeasible_if_alpha_is_large(request):
    answer = solved(request)
    gives_up = request["C"] is None and abs(answer["coef"]).max() > 1000
    return {"status": "infeasible"} if gives_up else answer


@wrong
def divides_by_zero_curvature(request):
    X, y = request["X"], request["y"]
    if ((X[:, None] == X).all(axis=2) & (y[:, None] != y)).any():
        raise ZeroDivisionError("float division by zero")
    return solved(request)


@wrong
def decision_leaves_out_b(request):
    answer = solved(request)
    return answer | {"decision": answer["decision"] - answer["b"]}


@wrong
def decision_is_the_label(request):
    answer = solved(request)
    return answer | {"decision": np.sign(answer["decision"])}


def c_high_in(train, loss, intercept):
    train, declared = right.formulated(train, loss, intercept)
    return lambda r: train(r | {"C": r["C"] * 1.01}), declared | {"hard_margin": False}


ALSO_WITH_W_ALONE = (
    *("c_1_percent_high", "c_1_percent_low", "b_off_by_a_hundredth", "last_row_ignored"),
    *("b_zero_if_none_free", "b_mean_if_none_free", "b_a_tenth_off_if_none_free"),
    *("duplicates_merged", "weights_normalised", "epsilon_2_percent_high", "squared_hinge"),
)
MISTAKES = {
    **{name: (train, EVERYTHING) for name, train in WRONG.items()},
    **{f"w_only_{name}": (only_w(WRONG[name]), LINEAR) for name in ALSO_WITH_W_ALONE},
    "c_high_without_intercept": c_high_in(right.clarabel_dual, "hinge", "none"),
    "w_only_c_high_squared": c_high_in(right.clarabel_primal, "squared_hinge", "penalized"),
}
"""Each wrong trainer, with the keys of its greeting."""


def rows_numbered_after_dropping_weightless_ones(request):
    answer = solved(request)
    return answer | {"coef": answer["coef"][np.argsort(costs(request) == 0, kind="stable")]}


def never_says_infeasible(request):
    return solved(request | {"C": request["C"] or 1e10}, steps=1000)


BEYOND_CORE = {
    rounded_cache: "offset",
    distance_expanded: "offset",
    rows_numbered_after_dropping_weightless_ones: "zero-weight",
    never_says_infeasible: "separability",
}
"""Faults that stock SVC has, or would show by hanging. It passes `core`, so `core` lacks them."""
