// Plots of rates from 0 to 1.

import { box, element, percent, svg } from "./dom.js";

/** @param {[string, number][]} rows */
export function bars(rows) {
  return box(
    "bars",
    ...rows.flatMap(([label, share]) => {
      const bar = box("bar");
      bar.style.width = `${100 * share}%`;
      return [
        element("span", { className: "name", title: label }, label),
        box("", bar),
        box("soft", percent(share)),
      ];
    }),
  );
}

/** @param {{ k: number, precision: number, recall: number }[]} cutoffs */
export function precisionAndRecall(cutoffs) {
  /** @type {(recall: number) => number} */
  const x = (recall) => 50 + 380 * recall;
  /** @type {(precision: number) => number} */
  const y = (precision) => 290 - 280 * precision;
  const rules = [0, 0.25, 0.5, 0.75, 1].flatMap((at) => [
    svg("line", { x1: x(0), x2: x(1), y1: y(at), y2: y(at) }),
    svg("line", { x1: x(at), x2: x(at), y1: y(0), y2: y(1) }),
    svg("text", { x: x(0) - 8, y: y(at) + 4, "text-anchor": "end" }, `${100 * at}`),
    svg("text", { x: x(at), y: y(0) + 16, "text-anchor": "middle" }, `${100 * at}`),
  ]);
  return svg(
    "svg",
    {
      class: "plot",
      viewBox: "0 0 445 330",
      role: "img",
      "aria-label": "Precision against recall",
    },
    ...rules,
    svg("text", { x: x(0.5), y: 325, "text-anchor": "middle" }, "Recall, %"),
    svg(
      "text",
      { transform: `translate(12 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" },
      "Precision, %",
    ),
    svg("polyline", {
      points: cutoffs.map((at) => `${x(at.recall)},${y(at.precision)}`).join(" "),
    }),
    ...cutoffs.map((at) =>
      svg(
        "circle",
        { cx: x(at.recall), cy: y(at.precision), r: 3.5 },
        svg(
          "title",
          {},
          `Top ${at.k}: precision ${percent(at.precision)}, recall ${percent(at.recall)}`,
        ),
      ),
    ),
  );
}

/** @param {{ label: string, confusion: number[] }[]} classes */
export function confusion(classes) {
  const [margin, cell] = [120, Math.max(16, 340 / classes.length)];
  /** @type {(index: number) => number} */
  const at = (index) => margin + cell * index;
  const parts = classes.flatMap(({ label, confusion: counts }, row) => {
    const total = Math.max(
      counts.reduce((sum, count) => sum + count),
      1,
    );
    const name = label.length > 18 ? `${label.slice(0, 17)}…` : label;
    return [
      svg("text", { x: margin - 6, y: at(row + 0.5) + 4, "text-anchor": "end" }, name),
      svg("text", { transform: `translate(${at(row + 0.5) + 4} ${margin - 6}) rotate(-90)` }, name),
      // The root keeps rare mistakes visible.
      ...counts.map((count, column) =>
        svg(
          "rect",
          {
            x: at(column),
            y: at(row),
            width: cell - 1,
            height: cell - 1,
            opacity: 0.05 + 0.95 * Math.sqrt(count / total),
          },
          svg(
            "title",
            {},
            `${label} taken for ${classes[column].label}: ${percent(count / total)}`,
          ),
        ),
      ),
    ];
  });
  const side = at(classes.length);
  return svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${side} ${side}`,
      role: "img",
      "aria-label": "Confusion matrix",
    },
    ...parts,
  );
}
