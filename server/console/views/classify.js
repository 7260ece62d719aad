import { call } from "../api.js";
import { grid, hitCard } from "../cards.js";
import { box, choice, counted, field, form, page, panel, percent } from "../dom.js";
import { Outlet } from "../outlet.js";
import { Picker } from "../picker.js";
import { bars } from "../plots.js";
import { explained } from "../remedies.js";

export const methodChoice = () =>
  choice("method", [
    ["METHOD_KNN", "Nearest neighbours"],
    ["METHOD_SVM", "Support vector machine"],
    ["METHOD_BARYCENTRE", "Nearest barycentre"],
  ]);

/** @param {import("../route.js").Place} place */
export async function classify({ collection, signal }) {
  const method = methodChoice();
  const outlet = new Outlet(signal, "Choose an image to give it one of the collection's labels.");
  const run = () =>
    outlet.run("Classifying", async (control) => {
      const request = {
        collection,
        queries: [{ image: picker.require().image }],
        options: { method: method.value },
      };
      const {
        results: [result],
        model,
      } = await call("Classify", request, control.signal);
      if (result.error) throw new Error(explained(result.error));
      /** @type {[string, number][]} */
      const scores = Object.entries(result.scores).filter(([, score]) => score > 0);
      return [
        panel(
          result.unknown
            ? `Unlike every class, and nearest to ${result.label}`
            : `${result.label}, with ${percent(result.confidence)} confidence`,
          bars(scores.sort((a, b) => b[1] - a[1]).slice(0, 8)),
          box(
            "soft",
            `Each label's score. The model learnt from ${counted(model.examples, "item")}, and gets ${percent(model.held_out_accuracy)} of held-out ones right.`,
          ),
        ),
        panel(
          "The nearest items with this label",
          grid(
            result.neighbours.map((/** @type {any} */ hit, /** @type {number} */ index) =>
              hitCard(collection, hit, index),
            ),
          ),
        ),
      ];
    });
  const picker = new Picker(signal, run);
  return page(
    "Classify",
    "The collection's labelled items are the examples.",
    box(
      "split",
      box("panel stack", picker.element, form("stack", "Classify", run, field("Method", method))),
      outlet.element,
    ),
  );
}
