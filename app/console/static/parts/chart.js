// A line chart that follows its container's width and the colour scheme.

import { tags } from "../dom.js";

const HEIGHT = 230;
const FONT = "12px system-ui, sans-serif";

/** A canvas knows nothing of style sheets, so it is told the colour at each drawing. */
const colour = (name) => (plot) => {
  plot.root.style.color = `var(--${name})`;
  return getComputedStyle(plot.root).color;
};

/**
 * `points` are [x, y] by rising x, and `marker` is one more that stands out. `x` and `y` are
 * { label, format, most, steps }. `onPoint` gets the index under the pointer, or null.
 */
export function lineChart({ description, points, marker, x, y, onPoint }) {
  const node = tags.div({ class: "chart", role: "img", "aria-label": description });
  const options = {
    width: 0,
    height: HEIGHT,
    padding: [10, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false } },
    scales: { x: { time: false, range: () => [0, x.most] }, y: { range: () => [0, y.most] } },
    axes: [axis(x, 30), axis(y, 48)],
    series: [
      {},
      { stroke: colour("pico-primary"), fill: "#00a66e1f", width: 2, points: { show: false } },
    ],
    hooks: {
      draw: [(plot) => drawMarker(plot, marker)],
      setCursor: [(plot) => onPoint?.(plot.cursor.idx)],
    },
  };
  const data = [points.map(([x]) => x), points.map(([, y]) => y)];
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  let plot;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (node.isConnected) {
      plot ??= new uPlot(options, data, node);
      plot.setSize({ width: contentRect.width, height: HEIGHT });
    } else {
      plot?.destroy();
      observer.disconnect();
      scheme.onchange = null;
    }
  });
  observer.observe(node);
  scheme.onchange = () => plot?.redraw();
  return node;
}

function axis({ label, format, steps }, size) {
  return {
    label,
    size,
    incrs: steps,
    labelSize: 18,
    font: FONT,
    labelFont: FONT,
    stroke: colour("pico-muted-color"),
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map(format),
  };
}

function drawMarker(plot, [x, y]) {
  const { ctx } = plot;
  const centre = [plot.valToPos(x, "x", true), plot.valToPos(y, "y", true)];
  ctx.beginPath();
  ctx.arc(...centre, 5 * uPlot.pxRatio, 0, 2 * Math.PI);
  ctx.save();
  ctx.fillStyle = colour("pico-color")(plot);
  ctx.fill();
  ctx.restore();
}
