import { stream } from "../api.js";
import {
  box,
  check,
  download,
  element,
  field,
  form,
  number,
  page,
  panel,
  picture,
} from "../dom.js";
import { Outlet } from "../outlet.js";
import { Picker } from "../picker.js";

/** @param {import("../route.js").Place} place */
export async function synthesize({ signal }) {
  const [width, height, seed] = [
    number("width", 768, 32, 4096),
    number("height", 512, 32, 4096),
    number("seed", 0, 0, 2 ** 32 - 1),
  ];
  const tileable = element("input", { type: "checkbox", name: "tileable" });
  const picker = new Picker(signal, () => {});
  const outlet = new Outlet(signal, "Choose a sample of a texture to make more of it.");
  const run = () =>
    outlet.run("Synthesising", async (control) => {
      const request = {
        image: picker.require().image,
        width: width.valueAsNumber,
        height: height.valueAsNumber,
        seed: seed.valueAsNumber,
        tileable: tileable.checked,
      };
      const [{ data, divergence }] = await stream("Synthesize", [request], control);
      return [
        panel(
          `A new texture of ${request.width} × ${request.height}`,
          box("", picture(data, "The new texture")),
          box(
            "row middle",
            download("Save it", "texture.png", data),
            box("soft", `Its divergence from the sample is ${divergence.toFixed(2)}.`),
          ),
        ),
      ];
    });
  return page(
    "Synthesize",
    "Makes a new picture of any size from a sample.",
    box(
      "split",
      box(
        "panel stack",
        picker.element,
        form(
          "stack",
          "Synthesize",
          run,
          box(
            "row",
            field("Width", width),
            field("Height", height),
            field("Seed", seed),
            check("Edges join", tileable),
          ),
        ),
      ),
      outlet.element,
    ),
  );
}
