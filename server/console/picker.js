// Choosing, dropping or pasting an image, and pointing at parts of it.

import { call, imageOf } from "./api.js";
import { box, button, dataUrl, element, failure, fill } from "./dom.js";

/** @typedef {{ image: { name: string, data: string }, width: number, height: number, canvas: HTMLElement }} Picked */

/**
 * Takes whatever is dropped anywhere on the page.
 * @param {AbortSignal} signal
 * @param {(transfer: DataTransfer) => unknown} take
 */
export function onDrop(signal, take) {
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(
      type,
      (event) => {
        event.preventDefault();
        document.body.classList.toggle("dragging", type === "dragover");
        if (type === "drop" && event.dataTransfer) take(event.dataTransfer);
      },
      { signal },
    );
  }
}

/**
 * @param {string} label
 * @param {Partial<HTMLInputElement>} properties
 * @param {(files: File[]) => unknown} take
 */
export function fileButton(label, properties, take) {
  const input = element("input", { type: "file", hidden: true, ...properties });
  input.onchange = () => {
    take([...(input.files ?? [])]);
    input.value = "";
  };
  return element(
    "span",
    {},
    button(label, () => input.click()),
    input,
  );
}

/**
 * Calls `move` with the pointer's place in the image's pixels while it is down, and then `end`.
 * @param {HTMLElement | SVGElement} surface
 * @param {Picked} picked
 * @param {(x: number, y: number, first: boolean) => void} move
 * @param {() => unknown} [end]
 */
export function onDrag(surface, picked, move, end) {
  /** @type {(event: PointerEvent, first: boolean) => void} */
  const report = (event, first) => {
    const { left, top, width, height } = surface.getBoundingClientRect();
    /** @type {(share: number, size: number) => number} */
    const pixel = (share, size) => Math.round(size * Math.min(Math.max(share, 0), 1));
    move(
      pixel((event.clientX - left) / width, picked.width),
      pixel((event.clientY - top) / height, picked.height),
      first,
    );
  };
  surface.classList.add("drawable");
  surface.onpointerdown = (event) => {
    surface.setPointerCapture(event.pointerId);
    report(event, true);
  };
  surface.onpointermove = (event) =>
    surface.hasPointerCapture(event.pointerId) && report(event, false);
  surface.onpointerup = (event) => surface.hasPointerCapture(event.pointerId) && end?.();
}

export class Picker {
  /** @type {Picked | undefined} */
  picked;
  #turn = 0;
  #onPick;
  preview = box("stack");
  element = box(
    "stack",
    this.preview,
    box(
      "drop",
      box("soft", "Drop or paste an image"),
      fileButton("Choose an image", {}, ([file]) => this.#take(file)),
    ),
  );

  /**
   * @param {AbortSignal} signal
   * @param {(picked: Picked) => unknown} onPick
   */
  constructor(signal, onPick) {
    this.#onPick = onPick;
    onDrop(signal, (transfer) => this.#take(transfer.files[0]));
    addEventListener("paste", (event) => this.#take(event.clipboardData?.files[0]), { signal });
  }

  /** The image, for a job that cannot start without one. */
  require() {
    if (!this.picked) throw new Error("Choose an image first.");
    return this.picked;
  }

  /** @param {File | undefined} file */
  #take(file) {
    if (file) this.show(imageOf(file));
  }

  /**
   * The server draws the preview, since browsers cannot show TIFF or deep images.
   * @param {Promise<Picked["image"]>} reading
   */
  async show(reading) {
    const turn = ++this.#turn;
    this.picked = undefined;
    fill(this.preview, element("progress", { ariaLabel: "Reading the image" }));
    try {
      const image = await reading;
      const { jpeg, width, height } = await call("Preview", { image });
      if (turn !== this.#turn) return;
      const canvas = box(
        "canvas",
        element("img", { src: dataUrl("image/jpeg", jpeg), alt: image.name, draggable: false }),
      );
      fill(this.preview, canvas, box("soft name", `${image.name}, ${width} × ${height}`));
      this.#onPick((this.picked = { image, width, height, canvas }));
    } catch (error) {
      if (turn === this.#turn) fill(this.preview, failure(error));
    }
  }
}
