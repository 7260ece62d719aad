// Strokes on an image, with one colour a class.

import { box, button, element } from "./dom.js";
import { onDrag } from "./picker.js";

const PENS = {
  Red: "#e6194b",
  Green: "#3cb44b",
  Blue: "#4363d8",
  Yellow: "#ffe119",
  Purple: "#b03ce0",
  Cyan: "#42d4f4",
};

export class Scribbles {
  #layer = element("canvas");
  #pen = /** @type {CanvasRenderingContext2D} */ (this.#layer.getContext("2d"));
  #colour = PENS.Red;
  #swatches = Object.entries(PENS).map(([name, colour]) => {
    const swatch = element("button", {
      type: "button",
      className: "swatch",
      value: colour,
      ariaLabel: `${name} pen`,
      onclick: () => this.#choose(colour),
    });
    swatch.style.background = colour;
    return swatch;
  });
  element = box(
    "row middle",
    ...this.#swatches,
    button("Clear", () => this.#pen.clearRect(0, 0, this.#layer.width, this.#layer.height)),
  );

  /** @param {boolean} shown */
  set shown(shown) {
    this.element.hidden = this.#layer.hidden = !shown;
    this.#choose(this.#colour);
  }

  /** @param {import("./picker.js").Picked} picked */
  attach(picked) {
    picked.canvas.append(
      Object.assign(this.#layer, { width: picked.width, height: picked.height }),
    );
    let from = [0, 0];
    onDrag(this.#layer, picked, (x, y, first) => {
      if (first) from = [x, y];
      Object.assign(this.#pen, {
        strokeStyle: this.#colour,
        lineCap: "round",
        lineWidth: Math.max(5, picked.width / 50),
      });
      this.#pen.stroke(new Path2D(`M${from} L${x},${y}`));
      from = [x, y];
    });
  }

  image() {
    return { name: "the scribbles", data: this.#layer.toDataURL().split(",")[1] };
  }

  /** @param {string} colour */
  #choose(colour) {
    this.#colour = colour;
    for (const swatch of this.#swatches) swatch.ariaPressed = `${swatch.value === colour}`;
  }
}
