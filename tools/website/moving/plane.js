// Points in the plane that a pointer or the arrow keys can move, and the f that they give.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const HOW_TO_MOVE = "Drag a point, or reach it with Tab and use the arrow keys.";

class Plane extends Plot {
  // X is changed in place, and then the frame is drawn again.
  constructor(frame, X, y, range) {
    const title = "The training points and the boundary";
    super(frame.stage, title, { name: "feature 1", ...range }, { name: "feature 2", ...range });
    Object.assign(this, { frame, X, y });
    this.handles = X.map((_, row) => this.handle(row));
  }

  handle(row) {
    const handle = this.marker(this.y[row], this.X[row], this.svg);
    handle.classList.add("handle");
    handle.setAttribute("tabindex", 0);
    handle.setAttribute("role", "application"); // So that a screen reader passes the arrows on.
    add(handle, "circle", { r: 20, class: "reach" });
    add(handle, "text", { x: 10, y: -8 }, row + 1);
    handle.addEventListener("pointerdown", (event) => this.grab(event));
    handle.addEventListener("pointermove", (event) => {
      if (handle.hasPointerCapture(event.pointerId)) this.move(row, this.place(event));
    });
    // Not every browser honours touch-action inside an svg, and the page would scroll.
    handle.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    handle.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const stride = event.shiftKey ? 1 : 0.1;
      this.move(row, this.X[row].map((value, k) => value + stride * ARROWS[event.key][k]));
    });
    return handle;
  }

  // Where the reach of two points overlaps, the event goes to the one on top. Take the nearer.
  grab(event) {
    const [across, up] = this.place(event);
    const distances = this.X.map((point) => Math.hypot(point[0] - across, point[1] - up));
    const nearest = this.handles[distances.indexOf(Math.min(...distances))];
    nearest.setPointerCapture(event.pointerId);
    nearest.focus({ preventScroll: true, focusVisible: false });
    event.preventDefault(); // The browser would move the focus to the point on top.
  }

  move(row, point) {
    const { from, to } = this.across;
    this.X[row] = point.map((value) => Math.round(10 * Math.min(Math.max(value, from), to)) / 10);
    this.frame.draw();
  }

  // Draw a solver's f and ring its support vectors; with no solver, only the points.
  show(smo, chosen = []) {
    this.clear();
    this.handles.forEach((handle, row) => {
      const [point, name] = [this.X[row], this.y[row] > 0 ? "Positive" : "Negative"];
      handle.setAttribute("transform", `translate(${this.pixel(point)})`);
      handle.setAttribute("aria-label", `${name} point ${row + 1}, at ${point.join(", ")}`);
      handle.classList.toggle("support", Boolean(smo) && smo.alpha[row] > 1e-6);
      handle.classList.toggle("chosen", chosen.includes(row));
    });
    if (!smo) return;
    const { f } = smo;
    const ticks = evenly(this.across.from, this.across.to, 80);
    const grid = ticks.map((up) => ticks.map((across) => [across, up, f([across, up])]));
    this.shade(grid, 1, "region positive");
    this.shade(grid, -1, "region negative");
    if (smo.squaredNorm < 1e-10) return; // f is constant, and its contours would be rounding.
    this.lines([...contour(grid, -1), ...contour(grid, 1)], "margin");
    this.lines(contour(grid, 0), "boundary");
  }

  // Fill where f has this sign, with a strip for each run of a row of the grid.
  shade(grid, sign, look) {
    const half = (grid[0][1][0] - grid[0][0][0]) / 2;
    const strips = grid.flatMap((row) => {
      const inside = (k) => row[k] !== undefined && sign * row[k][2] > 0;
      const starts = row.filter((_, k) => inside(k) && !inside(k - 1));
      const ends = row.filter((_, k) => inside(k) && !inside(k + 1));
      return starts.map(([start, up], k) => {
        const [left, right] = [start - half, ends[k][0] + half];
        return [[left, up - half], [right, up - half], [right, up + half], [left, up + half]];
      });
    });
    this.lines(strips, look);
  }
}

// Short lines along which f is at a level, from a grid of [across, up, f].
function contour(grid, level) {
  const lines = [];
  for (let i = 1; i < grid.length; i++) {
    for (let j = 1; j < grid.length; j++) {
      const corners = [grid[i - 1][j - 1], grid[i - 1][j], grid[i][j], grid[i][j - 1]];
      const crossings = corners.flatMap((a, k) => {
        const b = corners[(k + 1) % 4];
        if (a[2] > level === b[2] > level) return [];
        const share = (level - a[2]) / (b[2] - a[2]);
        return [[a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1])]];
      });
      while (crossings.length) lines.push(crossings.splice(0, 2));
    }
  }
  return lines;
}
