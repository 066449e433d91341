// Builds each figure that the page asks for. These are plain scripts, since a browser loads no
// module into a page that was opened as a file.

function start(root) {
  root.replaceChildren();
  const frame = new Frame(root);
  frame.draw = Figures[root.dataset.figure](frame, ...JSON.parse(root.dataset.points));
  const reset = frame.button("Reset", () => start(root).focus());
  frame.draw();
  return reset;
}

document.querySelectorAll(".moving").forEach(start);
