// SMO, one step at a time.

const STEPS_IN_VIEW = 25;

Figures.smo = (frame, X, y) => {
  frame.explain(`Take one step at a time, with C = 1/2. ${HOW_TO_MOVE} That starts it again.`);
  const plane = new Plane(frame, X, y, RUNNING_EXAMPLE);
  const chart = add(frame.side, "div");
  let smo, history, timer;

  function show(pair) {
    history.push([smo.primal, smo.dual]);
    const steps = history.length - 1;
    const last = STEPS_IN_VIEW * Math.ceil(Math.max(steps, 1) / STEPS_IN_VIEW);
    chart.replaceChildren();
    const across = { name: "steps taken", from: 0, to: last, tick: last / 5 };
    const top = Math.ceil(Math.max(...history.flat()));
    const up = { name: "objective", from: 0, to: top, tick: Math.ceil(top / 5) };
    const plot = new Plot(chart, "The primal and the dual after each step", across, up, 180);
    plot.line(history.map(([primal], step) => [step, primal]), "red dashed");
    plot.line(history.map(([, dual], step) => [step, dual]), "blue");
    plane.show(smo, pair);
    const moved = pair.map((row) => `α${subscript(row)}`).join(" and ");
    const [primal, dual] = objectives(smo);
    const lines = [
      steps ? `Step ${steps} moved ${moved}` : "At the start, every α is 0",
      `Primal (dashed) ${primal}, dual ${dual}`,
      isDone() ? "The gap is closed, to four decimal places" : `Gap ${shown(smo.primal - smo.dual)}`,
    ];
    frame.report(lines, smo.alpha);
  }

  const isDone = () => smo.primal - smo.dual < 5e-5;

  function step() {
    const wasReset = !chart.isConnected;
    if (isDone() || wasReset) pause();
    else show(smo.step(0));
  }

  function pause() {
    timer = clearInterval(timer);
    run.textContent = "Run";
  }

  frame.button("Step", step);
  const run = frame.button("Run", () => {
    if (timer) return pause();
    timer = setInterval(step, 300);
    run.textContent = "Pause";
  });
  return () => {
    pause();
    [smo, history] = [new Smo(X, y, 0.5), []];
    show([]);
  };
};
