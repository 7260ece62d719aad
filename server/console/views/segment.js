import { stream } from "../api.js";
import {
  box,
  choice,
  download,
  element,
  field,
  form,
  number,
  page,
  panel,
  percent,
  picture,
} from "../dom.js";
import { Outlet } from "../outlet.js";
import { Picker } from "../picker.js";
import { Scribbles } from "../scribbles.js";

/** @param {{ labels: string[], colours: string[], pixels: string[] }} map */
function legend({ labels, colours, pixels }) {
  const total = pixels.reduce((sum, count) => sum + Number(count), 0);
  return box(
    "row legend",
    ...labels.map((label, index) => {
      const swatch = element("span", { className: "swatch" });
      swatch.style.background = colours[index];
      // A scribbled class is named only by its colour.
      return (
        Number(pixels[index]) > 0 &&
        box(
          "name",
          swatch,
          label !== colours[index] && `${label} `,
          element("span", { className: "soft" }, percent(Number(pixels[index]) / total)),
        )
      );
    }),
  );
}

/** @param {import("../route.js").Place} place */
export async function segment({ collection, signal }) {
  const source = choice("source", [
    ["scribbles", "My scribbles"],
    ["regions", "A number of regions"],
    ...(collection ? [["collection", "The collection's labels"]] : []),
  ]);
  const regions = number("regions", 3, 2, 64);
  const regionsField = field("Regions", regions);
  const scribbles = new Scribbles();
  const picker = new Picker(signal, (picked) => scribbles.attach(picked));
  const outlet = new Outlet(
    signal,
    "Choose an image, and scribble on each texture in a colour of its own.",
  );
  const showControls = () => {
    scribbles.shown = source.value === "scribbles";
    regionsField.hidden = source.value !== "regions";
  };
  const run = () =>
    outlet.run("Segmenting", async (control) => {
      const { image } = picker.require();
      const classes =
        source.value === "scribbles"
          ? { scribbles: scribbles.image() }
          : source.value === "regions"
            ? { regions: regions.valueAsNumber }
            : { collection };
      const [map] = await stream("Segment", [{ image, ...classes, with_overlay: true }], control);
      return [
        panel(
          "Regions",
          box("canvas", picture(map.overlay, "The image, tinted by class")),
          legend(map),
          box("row", download("Save the class map", "classes.png", map.label_map)),
        ),
      ];
    });
  source.onchange = showControls;
  showControls();
  return page(
    "Segment",
    "Gives every pixel a class by its texture.",
    box(
      "split even",
      box(
        "panel stack",
        form("row", "Segment", run, field("Classes from", source), regionsField),
        scribbles.element,
        picker.element,
      ),
      outlet.element,
    ),
  );
}
