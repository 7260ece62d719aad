import { call } from "../api.js";
import { box, download, page, panel, picture } from "../dom.js";
import { Outlet } from "../outlet.js";
import { Picker } from "../picker.js";

const MAPS = {
  orientation: "Orientation",
  coherence: "Coherence",
  energy: "Energy",
  ellipses: "Tensors",
  histogram: "Directions",
};

/** @param {import("../route.js").Place} place */
export async function inspect({ signal }) {
  const outlet = new Outlet(signal, "Choose an image to see its structure tensors.");
  const picker = new Picker(signal, ({ image }) =>
    outlet.run("Inspecting", async (control) => {
      const maps = await call("Inspect", { image }, control.signal);
      return [
        box(
          "row middle",
          box(
            "grow",
            `The texture runs at ${maps.direction.toFixed(0)}°, with a coherence of ${maps.coherence.toFixed(2)}.`,
          ),
          download("Save the field for NumPy", "field.npy", maps.field_npy),
          download("Save it as a TIFF", "field.tif", maps.field_tiff),
        ),
        box(
          "cards large",
          ...Object.entries(MAPS).map(([key, title]) =>
            panel(title, picture(maps[`${key}_png`], `${title} map`)),
          ),
        ),
      ];
    }),
  );
  return page(
    "Inspect",
    "Shows where the texture runs, how clearly, and how strongly.",
    box("split", box("panel", picker.element), outlet.element),
  );
}
