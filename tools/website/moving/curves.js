// The figures of one variable: the lift (31), and the two losses.

Figures.lift = (frame, X, y) => {
  frame.explain("Slide the three points up from their line. At a lift of 1, the map is (31).");
  const lift = frame.slider("lift", evenly(0, 1, 20), 0);
  const across = { name: "second feature, √2 x", from: -2, to: 2, tick: 1 };
  const up = { name: "third feature, lift × x²", from: -0.4, to: 1.4, tick: 0.5 };
  const plot = new Plot(frame.stage, "The three points as they are lifted", across, up, 280);
  return () => {
    const lifted = X.map(([x]) => [Math.SQRT2 * x, lift() * x ** 2]);
    plot.clear();
    plot.graph((second) => (lift() * second ** 2) / 2, "margin dashed");
    const markers = lifted.map((point, row) => plot.marker(y[row], point));
    if (!lift()) return frame.report(["On the line, no threshold separates them."]);

    const smo = new Smo(lifted, y, Infinity);
    const solved = smo.solve(MOST_STEPS);
    const w = [0, 1].map((k) => dot(smo.coef, lifted.map((point) => point[k])));
    for (const [level, look] of [[-1, "margin"], [0, "boundary"], [1, "margin"]]) {
      plot.graph((second) => (level - smo.b - w[0] * second) / w[1], look);
    }
    markers.forEach((marker, row) => marker.classList.toggle("support", smo.alpha[row] > 0));
    const parabola = `Back on the line, f(x) = ${shown(w[1] * lift())} x² − ${shown(-smo.b)}`;
    frame.report([...summary(smo, solved), parabola], smo.alpha);
  };
};

Figures.losses = (frame) => {
  frame.explain(
    "Slide a point's margin past 1: the hinge lets go of it, and the logistic loss never does. " +
      "Then shift the logistic loss by 1 and sharpen it, until it lies on the hinge.",
  );
  const margin = frame.slider("margin u", evenly(-3, 4, 70), 0.5);
  const shift = frame.slider("shift s", evenly(0, 1, 10), 0);
  const sharpness = frame.slider("sharpness k", decades(0, 2), 1);
  const across = { name: "margin u = y f(x)", from: -3, to: 4, tick: 1 };
  const up = { name: "loss", from: -0.2, to: 4, tick: 1 };
  const plot = new Plot(frame.stage, "The hinge and the logistic loss", across, up, 280);
  const hinge = (u) => Math.max(1 - u, 0);
  const logistic = (u) => Math.log1p(Math.exp(sharpness() * (shift() - u))) / sharpness();
  const positive = (value) => (value < 1e-6 ? "under 0.000001" : shown(value));
  return () => {
    const u = margin();
    plot.clear();
    plot.graph(hinge, "blue");
    plot.graph(logistic, "red dashed");
    plot.line([[u, up.from], [u, up.to]], "margin");
    const hingePull = u < 1 ? "1" : u > 1 ? "0" : "anything from 0 to 1";
    const logisticPull = 1 / (1 + Math.exp(sharpness() * (u - shift())));
    frame.report([
      `Hinge (solid): loss ${shown(hinge(u))}, pull ${hingePull}`,
      `Logistic (dashed): loss ${positive(logistic(u))}, pull ${positive(logisticPull)}`,
      "The pull is how steeply the loss falls. At the optimum it is the point's α / C.",
      "The dashed curve is log(1 + exp(k (s − u))) / k.",
    ]);
  };
};
