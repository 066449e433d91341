// The figures that solve again whenever a point or a slider moves.

const RUNNING_EXAMPLE = { from: -1, to: 7, tick: 1 };
const MOST_STEPS = 200000; // Few enough for the figure to keep up with a finger.

// The primal and the dual as text. Two that have met are rounded as one number, since they could
// otherwise fall on either side of a tie, and in either order.
function objectives({ primal, dual }) {
  const haveMet = primal - dual <= 1e-5 * dual;
  return [shown(haveMet ? dual : primal), shown(dual)];
}

function summary(smo, solved) {
  const { f, X, y, alpha } = smo;
  const wrong = X.filter((x, row) => y[row] * f(x) <= 0).length;
  const [primal, dual] = objectives(smo);
  return [
    `Primal ${primal}, dual ${dual}` + (solved ? "" : " (stopped before they met)"),
    smo.squaredNorm < 1e-10
      ? "w = 0, so there is no boundary"
      : `Margin 1 / ‖w‖ = ${shown(smo.squaredNorm ** -0.5)}, b = ${shown(smo.b)}`,
    `Support vectors, in rings: ${alpha.filter((value) => value > 1e-6).length}`,
    `Misclassified: ${wrong}`,
  ];
}

function solveAndShow(frame, plane, smo) {
  const solved = smo.solve(MOST_STEPS);
  plane.show(smo);
  frame.report(summary(smo, solved), smo.alpha);
}

Figures.margin = (frame, X, y) => {
  frame.explain(`${HOW_TO_MOVE} Which points can move without moving the boundary?`);
  const plane = new Plane(frame, X, y, RUNNING_EXAMPLE);
  return () => {
    const smo = new Smo(X, y, Infinity);
    const solved = smo.solve(MOST_STEPS) && smo.primal < 1e9;
    plane.show(solved ? smo : null);
    if (solved) return frame.report(summary(smo, solved), smo.alpha);
    frame.report([
      "No line separates these points, or one does only by a hair.",
      "The dual keeps climbing. Move the point back, or read on to slack, at (23).",
    ]);
  };
};

Figures.slack = (frame, X, y) => {
  frame.explain(
    "Raise C: the band narrows, and multipliers leave the cap. From C = 0.2 on, these points " +
      `cannot do with less slack, so the band stays and only α changes. ${HOW_TO_MOVE}`,
  );
  const C = frame.slider("C", decades(-2, 2), 0.02);
  const plane = new Plane(frame, X, y, RUNNING_EXAMPLE);
  return () => solveAndShow(frame, plane, new Smo(X, y, C()));
};

Figures.rbf = (frame, X, y) => {
  frame.explain(`Widen σ until the boundary is gone, then raise C to bring it back. ${HOW_TO_MOVE}`);
  const sigma = frame.slider("σ", [...decades(-1, 1, [1, 1.2, 1.5, 2, 3, 4, 6, 8]), 15, 20, 30], 0.8);
  const C = frame.slider("C", decades(-1, 3), 10);
  const plane = new Plane(frame, X, y, { from: -2.5, to: 2.5, tick: 1 });
  return () => {
    const kernel = Kernels.rbf({ gamma: 1 / (2 * sigma() ** 2) });
    solveAndShow(frame, plane, new Smo(X, y, C(), kernel));
  };
};
