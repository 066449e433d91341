"""Beyond the lecture: the L1 and elastic-net penalties, and the logistic loss.

Weak duality is Fenchel's inequality twice: once for the penalty, and once for each term's loss. A
penalised intercept is one more feature, so only a free one and none need to be treated here.
"""

from collections.abc import Iterator
from fractions import Fraction

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, symbol
from refsvm._study.symbolic.notation import FEATURES, alpha, b, cost, phi, sign, target, w
from refsvm.equations._arithmetic import entropy, exp, log, positive_part

NO_W = Fraction(0)  # The penalty takes the place of |w|² / 2.
ratio = symbol("ρ")


def priced_surplus(p: Proof) -> tuple[Array, Array]:
    """The surplus r and the sums u, with α·r = w·u - α·t."""
    surplus = eq.term_surplus(eq.discriminant(w, b, phi), sign, target)
    r = p.let("How far each term is beyond its target.", "r", surplus)
    u = p.let("The sums of (11), which need no longer be w.", "u", eq.weights(alpha, phi, sign))
    balance = eq.imbalance(alpha, sign)
    p.assume("A free intercept comes with balance; without one, b is 0.", (balance == 0) | (b == 0))
    p.show("Multiply out.", alpha @ r == w @ u + b * balance - alpha @ target)
    p.show("The term in b is 0.", alpha @ r == w @ u - alpha @ target)
    return r, u


def entropy_bound(p: Proof, r: Array, share: Array) -> None:
    """Show that the logistic loss at r, plus share * r, is at least the entropy of the share."""
    loss = p.let("The logistic loss.", "ℓ", eq.logistic_loss(r))
    wrong = p.let("The other label's log chance, less log q.", "a", -r - loss - log(share))
    right = p.let("And the same for its own.", "c", -loss - log(1 - share))
    p.show("exp lies above its tangent at 0.", exp(wrong) >= 1 + wrong, exp(right) >= 1 + right)
    p.show("The two chances add up to 1.", share * exp(wrong) + (1 - share) * exp(right) == 1)
    mixed = share * wrong + (1 - share) * right
    p.show("So this mixture is at most 0.", mixed <= 0)
    p.show("Multiply it out.", mixed == entropy(share) - loss - share * r)
    p.show("That is the bound.", loss + share * r >= entropy(share))


def each_loss(p: Proof, r: Array) -> Iterator[tuple[Array, Array]]:
    """Open a case for each loss. Its parts of P and of D differ by at least -α·r - α·t."""
    slack = positive_part(-r)
    with p.case("Take the hinge, with α in its box.", alpha >= 0, alpha <= cost):
        p.add_up("Try r ≥ 0 and r < 0.", cost * slack + alpha * r >= 0)
        yield eq.general_primal(NO_W, r, cost, 1), eq.general_dual(NO_W, alpha, target)
    with p.case("Take the squared hinge.", alpha >= 0, cost > 0):
        p.add_up("Complete the square.", cost * slack**2 + alpha * r + alpha**2 / (4 * cost) >= 0)
        yield eq.general_primal(NO_W, r, cost, 2), eq.squared_loss_dual(NO_W, alpha, target, cost)
    with p.case("Take the logistic loss, with α inside its box.", alpha > 0, alpha < cost):
        logistic_terms(p, r)
        yield eq.logistic_primal(NO_W, r, cost), eq.logistic_dual(NO_W, alpha, target, cost)


def logistic_terms(p: Proof, r: Array) -> None:
    share = p.let("Each multiplier's share of its cost.", "q", alpha / cost)
    p.show("It is between 0 and 1.", share > 0, share < 1)
    with p.recall("The entropy bounds each term's loss."):
        entropy_bound(p, r, share)
    p.add_up("Times the costs.", cost * eq.logistic_loss(r) + alpha * r >= cost * entropy(share))


@claim(topic="logistic")
def entropy_bounds_the_logistic_loss(p: Proof) -> None:
    """ℓ(r) + q r is at least the entropy of q, for each q from 0 to 1. At both ends that is 0."""
    r, share = symbol("r"), symbol("q")
    loss = eq.logistic_loss(r)
    p.show("At q = 0: the loss is positive.", loss >= 0)
    p.show("exp lies above its tangent at 0.", exp(-r - loss) >= 1 - r - loss)
    p.show("And this is a chance.", exp(-r - loss) < 1)
    p.show("So the bound holds at q = 1.", loss + r >= 0)
    with p.case("Now let q be in between.", share > 0, share < 1):
        entropy_bound(p, r, share)


@claim(topic="logistic")
def logistic_weak_duality(p: Proof) -> None:
    """With the logistic loss, P - D ≥ |w - u|² / 2 for each α inside its box."""
    r, u = priced_surplus(p)
    p.assume("α is inside its box. The claim above has the ends.", alpha > 0, alpha < cost)
    logistic_terms(p, r)
    gap = eq.logistic_primal(w @ w, r, cost) - eq.logistic_dual(u @ u, alpha, target, cost)
    p.show("Complete the square in w.", gap >= (w - u) @ (w - u) / 2)
    p.squares("A squared length is not negative.", w - u)
    p.show("This is weak duality.", gap >= 0)


@claim(topic="sparse-penalties")
def elastic_net_weak_duality(p: Proof) -> None:
    """Under the elastic net with a ratio below 1, D ≤ P for each loss."""
    r, u = priced_surplus(p)
    p.assume("The ratio.", ratio >= 0, ratio < 1)
    own = ratio * abs(w) + (1 - ratio) * w**2 / 2
    beyond = positive_part(abs(u) - ratio) ** 2 / (2 * (1 - ratio))
    p.add_up("For one weight, this is a square once the signs are known.", own + beyond >= w * u)
    penalty, price = eq.elastic_net(w, ratio), eq.elastic_net_conjugate(u, ratio)
    p.show("Those sums are the penalty and its conjugate.", (own + beyond).sum() == penalty + price)
    for paid, gain in each_loss(p, r):
        p.show("This is weak duality.", gain - price <= penalty + paid)


@claim(topic="sparse-penalties")
def l1_weak_duality(p: Proof) -> None:
    """Under the L1 penalty, P - D ≥ Σ |w| (1 - |u|) ≥ 0 for each loss, if no |u| exceeds 1.

    So at an optimum, a weight whose |u| is below 1 is at most the gap over 1 - |u|.
    """
    r, u = priced_surplus(p)
    p.assume("No sum exceeds 1 in size.", abs(u) <= 1)
    spare = p.let("What each weight leaves.", "e", abs(w) * (1 - abs(u)))
    p.add_up("A product is at most that of the sizes.", abs(w) - w * u >= spare)
    p.below_total("None of these is negative.", spare)
    for paid, gain in each_loss(p, r):
        gap = eq.elastic_net(w, 1) + paid - gain
        p.show("So the gap is at least their total.", gap >= spare.sum())
        p.show("This is weak duality, and pins each weight.", gap >= 0, spare <= gap)


@claim(topic="sparse-penalties")
def slopes_of_the_penalty_make_an_optimum(p: Proof) -> None:
    """If each u is a slope of its own penalty at w, then w minimises the penalty less w·u.

    Each weight has its own L1 rate, which is how the rule kkt lets the penalty move.
    """
    u, rate, other = symbol("u", FEATURES), symbol("λ", FEATURES), symbol("v", FEATURES)
    pull = p.let("What is left of u for the L1 part.", "g", u - (1 - ratio) * w)
    p.assume("The ratio.", ratio >= 0, ratio <= 1)
    p.assume("It is ±λ by the sign of w, or between.", abs(pull) <= rate, pull * w == rate * abs(w))

    def value(v: Array) -> Array:
        return rate * abs(v) + (1 - ratio) * v**2 / 2 - v * u

    p.show("For any v, the L1 part pays at least the pull.", rate * abs(other) >= pull * other)
    p.show("Squares are not negative.", (1 - ratio) * (other - w) ** 2 >= 0)
    p.add_up("So each weight is best, and so are all together.", value(w) <= value(other))
    p.show(
        "With every λ at ρ, the penalty is the elastic net.",
        (value(w) + (ratio - rate) * abs(w)).sum() == eq.elastic_net(w, ratio) - w @ u,
    )
