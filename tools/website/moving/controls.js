// The frame of a moving figure: its instructions, sliders, buttons and numbers.

// The figures by name. Each takes a Frame and its data, and returns the function that draws it.
const Figures = {};

function add(parent, tag, attributes = {}, text = "") {
  const inSvg = tag === "svg" || parent instanceof SVGElement;
  const child = inSvg
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  child.textContent = text;
  return parent.appendChild(child);
}

// Four significant digits, and 0 for what is only the solver's tolerance.
const shown = (value) =>
  Math.abs(value) < 1e-6 ? "0" : String(Number(value.toPrecision(4))).replace("-", "−");

const subscript = (row) => String(row + 1).replace(/\d/g, (digit) => "₀₁₂₃₄₅₆₇₈₉"[digit]);

// For a slider: these numbers times each power of ten from the first to the last.
function decades(first, last, digits = [1, 1.5, 2, 3, 5, 7]) {
  const powers = Array.from({ length: last - first }, (_, k) => first + k);
  return [...powers.flatMap((power) => digits.map((d) => Number(`${d}e${power}`))), 10 ** last];
}

const evenly = (from, to, steps) =>
  Array.from({ length: steps + 1 }, (_, k) => from + ((to - from) * k) / steps);

class Frame {
  constructor(root) {
    this.root = root;
    this.instructions = add(root, "p");
    this.controls = add(root, "div", { class: "controls" });
    this.stage = add(root, "div");
    this.side = add(root, "div");
    this.readout = add(this.side, "div", { class: "readout", role: "status" });
    this.draw = () => {};
  }

  explain(text) {
    add(this.instructions, "strong", {}, "Try it. ");
    this.instructions.append(text);
  }

  // A slider over a list of values. Returns a function that reads it.
  slider(name, values, first) {
    const label = add(this.controls, "label");
    const caption = add(label, "span");
    const input = add(label, "input", { type: "range", max: values.length - 1, "aria-label": name });
    input.value = values.findIndex((value) => value >= first - 1e-9);
    const read = () => values[input.value];
    const relabel = () => {
      caption.textContent = `${name} = ${shown(read())}`;
      input.setAttribute("aria-valuetext", shown(read()));
    };
    input.addEventListener("input", () => {
      relabel();
      this.draw();
    });
    relabel();
    return read;
  }

  button(name, action) {
    const button = add(this.controls, "button", { type: "button" }, name);
    button.addEventListener("click", action);
    return button;
  }

  // Replace the numbers by these lines, and by a bar for each multiplier if there are any.
  report(lines, alpha = []) {
    this.readout.replaceChildren();
    for (const line of lines) add(this.readout, "p", {}, line);
    const bars = add(this.readout, "div", { class: "multipliers", "aria-live": "off" });
    const most = Math.max(...alpha, 1e-9);
    alpha.forEach((value, row) => {
      const style = `--share: ${(100 * value) / most}%`;
      add(bars, "span", { style }, `α${subscript(row)} = ${shown(value)}`);
    });
  }
}
