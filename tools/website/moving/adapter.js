// refsvm conform -- node tools/website/moving/adapter.js
const readline = require("node:readline");
const { Kernels, Smo } = require("./smo.js");

const say = (message) => console.log(JSON.stringify(message));

say({ protocol: 1, kernels: Object.keys(Kernels), hard_margin: true });
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, X, y, C, kernel, probe } = JSON.parse(line);
  const smo = new Smo(X, y, C ?? Infinity, Kernels[kernel.type](kernel));
  const status = smo.solve(1e7) ? "converged" : "not_converged";
  say({ id, status, coef: smo.coef, b: smo.b, decision: probe.map(smo.f) });
});
