// A pair of axes in SVG, which is drawn on in the units of the data.

class Plot {
  // Each axis is { name, from, to, tick }.
  constructor(parent, title, across, up, height = 360) {
    const [width, left, bottom, edge] = [360, 42, 42, 10];
    Object.assign(this, { across, up });
    this.scale = [
      (width - left - edge) / (across.to - across.from),
      -(height - bottom - edge) / (up.to - up.from),
    ];
    this.origin = [left - across.from * this.scale[0], edge - up.to * this.scale[1]];
    const viewBox = `0 0 ${width} ${height}`;
    this.svg = add(parent, "svg", { viewBox, role: "group", "aria-label": title });

    const axes = add(this.svg, "g", { "aria-hidden": true, "text-anchor": "middle" });
    for (const tick of Plot.ticks(across)) {
      this.line([[tick, up.from], [tick, up.to]], "axis", axes);
      add(axes, "text", { x: this.pixel([tick, 0])[0], y: height - bottom + 16 }, shown(tick));
    }
    for (const tick of Plot.ticks(up)) {
      this.line([[across.from, tick], [across.to, tick]], "axis", axes);
      add(axes, "text", { x: left - 13, y: this.pixel([0, tick])[1] + 4 }, shown(tick));
    }
    add(axes, "text", { x: (width + left) / 2, y: height - 6 }, across.name);
    add(axes, "text", { transform: `translate(12 ${(height - bottom) / 2}) rotate(-90)` }, up.name);

    // An inner svg cuts off what leaves the axes.
    const box = { x: left, y: edge, width: width - left - edge, height: height - bottom - edge };
    const inner = add(this.svg, "svg", { ...box, viewBox: Object.values(box).join(" ") });
    this.drawing = add(inner, "g");
  }

  static ticks({ from, to, tick }) {
    const [first, last] = [Math.ceil(from / tick), Math.floor(to / tick)];
    return evenly(first * tick, last * tick, last - first);
  }

  pixel(point) {
    return point.map((value, k) => this.origin[k] + value * this.scale[k]);
  }

  // Where a pointer is, in the units of the data.
  place({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y].map((value, k) => (value - this.origin[k]) / this.scale[k]);
  }

  clear() {
    this.drawing.replaceChildren();
  }

  // Several lines, each a list of points, as one shape.
  lines(lines, look, parent = this.drawing) {
    const d = lines.map((line) => `M${line.map((point) => this.pixel(point)).join("L")}`).join("");
    add(parent, "path", { d, class: look });
  }

  line(points, look, parent) {
    this.lines([points], look, parent);
  }

  graph(f, look) {
    this.line(evenly(this.across.from, this.across.to, 240).map((x) => [x, f(x)]), look);
  }

  // A training point: a disc or a triangle by its label, in a ring that a class can make visible.
  marker(label, point, parent = this.drawing) {
    const group = add(parent, "g", { transform: `translate(${this.pixel(point)})` });
    add(group, "circle", { r: 10, class: "ring" });
    if (label > 0) add(group, "path", { d: "M0,-7L6,4L-6,4Z", class: "positive" });
    else add(group, "circle", { r: 5, class: "negative" });
    return group;
  }
}
