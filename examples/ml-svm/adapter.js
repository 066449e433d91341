// npm's ml-svm:
//   npm install --prefix examples/ml-svm
//   refsvm conform --baseline examples/ml-svm/baseline.json -- node examples/ml-svm/adapter.js
const readline = require("node:readline");
const SVM = require("ml-svm");

// ml-svm pairs rows at random. The same seed for every case makes the gate repeatable.
const seeded = (state) => () => (state = (state * 48271) % 2147483647) / 2147483647;
const say = (message) => console.log(JSON.stringify(message));

say({ protocol: 1, kernels: ["linear", "rbf"], tasks: ["classification"], loss: "hinge", intercept: "free" });
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, X, y, C, kernel, probe } = JSON.parse(line);
  const kernelOptions = { sigma: Math.sqrt(1 / (2 * kernel.gamma)) };
  // By default it would rescale the features, which is another problem than the one asked for.
  const svm = new SVM({ C, kernel: kernel.type, kernelOptions, whitening: false, random: seeded(12345) });
  svm.train(X, y);
  const coef = y.map(() => 0);
  svm.supportVectors().forEach((row, place) => (coef[row] = svm.alphas[place] * y[row]));
  say({ id, status: "converged", coef, b: svm.b, decision: probe.map((x) => svm.marginOne(x)) });
});
