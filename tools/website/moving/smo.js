// The solver behind every moving figure: sequential minimal optimisation on the dual (27)-(29).
// derivations/smo.md explains it, and adapter.js puts it through `refsvm conform`.

const ROUNDING = 1e-12;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (x, z) => sum(x.map((value, k) => value * z[k]));

const Kernels = {
  linear: () => dot,
  poly: ({ gamma, coef0, degree }) => (x, z) => (gamma * dot(x, z) + coef0) ** degree,
  rbf: ({ gamma }) => (x, z) => Math.exp(-gamma * sum(x.map((value, k) => (value - z[k]) ** 2))),
};

class Smo {
  // The labels y are -1 and 1. A C of Infinity asks for the hard margin.
  constructor(X, y, C, kernel = dot) {
    Object.assign(this, { X, y, C, kernel });
    this.gram = X.map((x) => X.map((z) => kernel(x, z)));
    this.alpha = y.map(() => 0);
    this.F = [...y]; // (21): for each point, the b that would put it on the margin.
  }

  // How far alpha * y of a point can go up (direction 1) or down (-1) within (28).
  room(row, direction) {
    return this.y[row] === direction ? this.C - this.alpha[row] : this.alpha[row];
  }

  // The two points that disagree most about b, or null if they agree to the tolerance.
  // A step to the top leaves its pair with equal F. Such a tie goes to the first point, as it does
  // in fractions, whichever way the floats were rounded.
  worstPair(tolerance) {
    const { F } = this;
    let [i, j] = [-1, -1];
    for (let row = 0; row < F.length; row++) {
      if (this.room(row, 1) > 0 && (i < 0 || F[row] > F[i] + ROUNDING)) i = row;
      if (this.room(row, -1) > 0 && (j < 0 || F[row] < F[j] - ROUNDING)) j = row;
    }
    return F[i] - F[j] > tolerance ? [i, j] : null;
  }

  // Move the worst pair to the top of the dual along their line. Returns the pair, or null.
  step(tolerance = 1e-7) {
    const pair = this.worstPair(tolerance);
    if (!pair) return null;
    const [i, j] = pair;
    const { F, gram, alpha, y } = this;
    const squaredDistance = Math.max(gram[i][i] - 2 * gram[i][j] + gram[j][j], 1e-12);
    const t = Math.min((F[i] - F[j]) / squaredDistance, this.room(i, 1), this.room(j, -1));
    alpha[i] = Math.min(alpha[i] + y[i] * t, this.C);
    alpha[j] = Math.min(alpha[j] - y[j] * t, this.C);
    for (let row = 0; row < F.length; row++) F[row] -= t * (gram[i][row] - gram[j][row]);
    return pair;
  }

  // Whether the optimum was reached in so many steps.
  solve(steps) {
    while (steps-- > 0) if (!this.step()) return true;
    return false;
  }

  // With m positive points, the best b are those from the m-th smallest F to the next.
  get b() {
    const sorted = [...this.F].sort((a, b) => a - b);
    const m = this.y.filter((label) => label > 0).length;
    return (sorted[m - 1] + sorted[m]) / 2;
  }

  get coef() {
    return this.alpha.map((alpha, row) => alpha * this.y[row]);
  }

  // (30), as a function of x.
  get f() {
    const { coef, b, X, kernel } = this;
    return (x) => sum(coef.map((c, row) => c && c * kernel(X[row], x))) + b;
  }

  get squaredNorm() {
    return Math.max(dot(this.coef, this.y.map((label, row) => label - this.F[row])), 0);
  }

  // (24), or (8) for the hard margin, where it means something only once solved.
  get primal() {
    const { b, C } = this;
    const slack = sum(this.y.map((label, row) => Math.max(label * (this.F[row] - b), 0)));
    return this.squaredNorm / 2 + (C < Infinity ? C * slack : 0);
  }

  // (27)
  get dual() {
    return sum(this.alpha) - this.squaredNorm / 2;
  }
}

if (typeof module !== "undefined") module.exports = { Kernels, Smo };
