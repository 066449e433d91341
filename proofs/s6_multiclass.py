"""Beyond the lecture: Crammer and Singer's SVM and multinomial regression, for K classes.

e is 1 at a row's own class and 0 elsewhere. A penalised intercept is one more feature.
"""

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, symbol
from refsvm._study.symbolic.notation import CLASSES, FEATURES, POINTS, X, cost, xi
from refsvm.equations._arithmetic import exp, log

W, V = symbol("w", CLASSES, FEATURES), symbol("v", CLASSES, FEATURES)
alpha, own = symbol("α", POINTS, CLASSES), symbol("e", POINTS, CLASSES)


def shortfalls(weights: Array, margin: Array) -> Array:
    scores = X @ weights.T
    return eq.rival_shortfall((own * scores).sum(axis=1)[:, None], scores, margin)


def on_simplex(p: Proof) -> None:
    p.assume("Each row shares its cost among the classes.", alpha >= 0, alpha.sum(axis=1) == cost)


def summed(p: Proof) -> Array:
    return p.let("The weights that α sums to.", "u", eq.crammer_singer_weights(alpha, own, cost, X))


def priced(p: Proof, u: Array, weights: Array, z: Array, ceiling: Array, margin: Array) -> Array:
    """What the slacks have to spare over the shortfalls, weighted by α."""
    left = (alpha * (ceiling[:, None] - z)).sum()
    level = ceiling + (own * (X @ weights.T)).sum(axis=1)
    p.add_up("Multiply each row's equality by a number.", alpha.sum(axis=1) * level == cost * level)
    paid = (cost * ceiling).sum() - (alpha * margin).sum() + (weights * u).sum()
    p.show("Multiply out.", left == paid)
    return left


@claim(topic="crammer-singer")
def crammer_singer_weak_duality(p: Proof) -> None:
    """For slacks that cover every shortfall, the primal exceeds the dual by ‖w - u‖²/2 or more."""
    z = p.let(
        "The shortfalls, with no margin against a row's own class.", "z", shortfalls(W, 1 - own)
    )
    on_simplex(p)
    p.assume("Each slack covers its row's shortfalls.", xi[:, None] >= z)
    u = summed(p)
    left = priced(p, u, W, z, xi, 1 - own)
    p.add_up("No factor is negative.", alpha * (xi[:, None] - z) >= 0)
    gap = eq.crammer_singer_primal(W, xi, cost) - eq.crammer_singer_dual(alpha, own, cost, X)
    square = ((W - u) * (W - u)).sum()
    p.show("Complete the square.", gap == square / 2 + left)
    p.squares("A sum of squares is not negative.", W - u)
    p.show("So the dual is a lower bound.", gap >= square / 2, gap >= 0)


@claim(topic="crammer-singer")
def crammer_singer_ties_are_optimal(p: Proof) -> None:
    """If α sums to u and is only on each row's largest shortfalls there, u is the one optimum.

    The margins m are any numbers, so this also covers the moved ones of the rule kkt.
    """
    margin, other = symbol("m", POINTS, CLASSES), symbol("η", POINTS)
    u = summed(p)
    z = p.let("The shortfalls at u.", "z", shortfalls(u, margin))
    t = p.let("Those at any other weights v.", "t", shortfalls(V, margin))
    on_simplex(p)
    p.assume("α is 0 wherever a shortfall is below the slack.", alpha * (xi[:, None] - z) == 0)
    p.assume("The slacks η of v cover its shortfalls.", other[:, None] >= t)
    with p.recall("Multiply out the slacks of u."):
        tight = priced(p, u, u, z, xi, margin)
    with p.recall("And those of v."):
        left = priced(p, u, V, t, other, margin)
    p.add_up("Add up the first.", alpha * (xi[:, None] - z) == 0)
    p.add_up("In the second no factor is negative.", alpha * (other[:, None] - t) >= 0)
    excess = eq.crammer_singer_primal(V, other, cost) - eq.crammer_singer_primal(u, xi, cost)
    square = ((V - u) * (V - u)).sum()
    p.show("Complete the square.", excess == square / 2 + left - tight)
    p.show("So v costs more, by half its squared distance.", excess >= square / 2)


@claim(topic="multinomial")
def multinomial_weak_duality(p: Proof) -> None:
    """For any positive chances q of the classes, the primal exceeds the dual by ‖w - u‖²/2 or more.

    With free intercepts b, each class's chances times the costs must sum to its own rows' cost.
    """
    chance, b = symbol("q", POINTS, CLASSES), symbol("b", CLASSES)
    scores = X @ W.T + b
    z = eq.rival_shortfall((own * scores).sum(axis=1)[:, None], scores, 0)
    z = p.let("How far each class's score is above that of the row's own.", "z", z)
    p.assume("Each row's chances sum to 1.", cost >= 0, chance > 0, chance.sum(axis=1) == 1)
    coef = cost[:, None] * (own - chance)
    p.assume("Free intercepts come with balance; without any, b is 0.", b @ coef.sum(axis=0) == 0)
    u = p.let("The weights that the chances sum to.", "u", coef.T @ X)
    s = p.any_place("s", CLASSES)
    p.below_total("A sum of exponentials is positive.", exp(z.T), by_column=True)
    p.show("Any one class shows that.", exp(z.T).sum(axis=0) >= exp(z[:, s]))
    loss = p.let("Each row's loss.", "ℓ", eq.multinomial_loss(z.T))
    model = p.let("The model's own chances.", "p", exp(z - loss[:, None]))
    ratio = p.let("Their logarithm, less that of q.", "a", z - loss[:, None] - log(chance))
    p.show("exp lies above its tangent at 0.", exp(ratio) >= 1 + ratio)
    p.show("And this is the model's chance.", chance * exp(ratio) == model)
    p.show("Multiply by q.", chance * ratio <= model - chance)
    p.add_up(
        "Weight by the costs.", cost[:, None] * chance * ratio <= cost[:, None] * (model - chance)
    )
    p.show("The model's chances sum to 1 too.", (cost[:, None] * model).sum() == cost.sum())
    level = loss + (own * scores).sum(axis=1)
    for factor in (cost, cost * level):
        p.add_up("Multiply each row's equality by a number.", chance.sum(axis=1) * factor == factor)
    primal = eq.multinomial_primal((W * W).sum(), z.T, cost)
    gap = primal - eq.multinomial_dual((u * u).sum(), chance.T, cost)
    square = ((W - u) * (W - u)).sum()
    p.squares("A sum of squares is not negative.", W - u)
    p.show("Complete the square.", gap >= square / 2, gap >= 0)
