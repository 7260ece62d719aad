// Plots of rates from 0 to 1.

import { box, element, percent } from "./dom.js";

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

/**
 * A plot that the server drew. As an image, it can run no script.
 * @param {string} svg
 * @param {string} alt
 */
export function plot(svg, alt) {
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  return element("img", { className: "plot", src, alt });
}
