// A rectangle of an image, which can be dragged or typed.

import { box, element, field, fill, svg } from "./dom.js";
import { onDrag } from "./picker.js";

export class Region {
  /** @type {{ x: number, y: number, width: number, height: number } | undefined} */
  box;
  #input = element("input", {
    name: "region",
    placeholder: "Drag on the image",
    pattern: "\\s*\\d+([ ,]+\\d+){3}\\s*",
  });
  #frame = svg("svg", {});
  element = box("", field("Region: x, y, width, height", this.#input));

  constructor() {
    this.element.hidden = true;
    this.#input.oninput = () =>
      this.#set(
        this.#input.validity.valid ? (this.#input.value.match(/\d+/g) ?? []).map(Number) : [],
      );
  }

  /**
   * @param {import("./picker.js").Picked} picked
   * @param {() => unknown} onDragged
   */
  attach(picked, onDragged) {
    this.element.hidden = false;
    this.#input.value = "";
    this.#set([]);
    this.#frame.setAttribute("viewBox", `0 0 ${picked.width} ${picked.height}`);
    picked.canvas.append(this.#frame);
    let [startX, startY] = [0, 0];
    onDrag(
      this.#frame,
      picked,
      (x, y, first) => {
        if (first) [startX, startY] = [x, y];
        const sides = [
          Math.min(x, startX),
          Math.min(y, startY),
          Math.abs(x - startX),
          Math.abs(y - startY),
        ];
        // A click takes the whole image again.
        this.#set(sides[2] > 3 && sides[3] > 3 ? sides : []);
        this.#input.value = this.box ? sides.join(", ") : "";
      },
      onDragged,
    );
  }

  /** @param {number[]} sides */
  #set([x, y, width, height]) {
    this.box = height === undefined ? undefined : { x, y, width, height };
    fill(this.#frame, this.box && svg("rect", this.box));
  }
}
