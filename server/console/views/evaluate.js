import { stream } from "../api.js";
import { box, counted, element, field, form, number, page, panel, percent } from "../dom.js";
import { Outlet } from "../outlet.js";
import { bars, plot } from "../plots.js";
import { methodChoice } from "./classify.js";

/** @type {(value: string, name: string) => HTMLElement} */
const figure = (value, name) =>
  box("panel figure", element("strong", {}, value), box("soft", name));

/** @param {any} response */
function report({ evaluation: scores, precision_recall_svg, confusion_svg }) {
  /** @type {{ label: string, arr: number }[]} */
  const classes = scores.classes;
  return [
    box(
      "row",
      figure(scores.anmrr.toFixed(3), "ANMRR; lower is better"),
      figure(percent(scores.arr), "Average retrieval rate"),
      figure(percent(scores.mean_average_precision), "Mean average precision"),
      scores.accuracy &&
        figure(percent(scores.accuracy.mean), `Accuracy over ${counted(scores.splits, "split")}`),
    ),
    box(
      "soft",
      `${counted(scores.items, "item")} with ${counted(classes.length, "label")}${scores.group_by && `, grouped by ${scores.group_by}`}.`,
    ),
    box(
      "cards large fit",
      panel("Precision and recall", plot(precision_recall_svg, "Precision and recall")),
      panel(
        "Retrieval rate by label",
        bars(classes.toSorted((a, b) => b.arr - a.arr).map(({ label, arr }) => [label, arr])),
      ),
      confusion_svg &&
        panel("What each label is taken for", plot(confusion_svg, "Confusion matrix")),
    ),
  ];
}

/** @param {import("../route.js").Place} place */
export async function evaluate({ collection, signal }) {
  const [method, splits, share] = [
    methodChoice(),
    number("splits", 5, 0, 100),
    number("share", 50, 1, 99),
  ];
  const outlet = new Outlet(
    signal,
    "Evaluate to see how well the signature tells the labels apart.",
  );
  const run = () =>
    outlet.run("Evaluating", async (control) => {
      const request = {
        collection,
        classifier: { method: method.value },
        splits: splits.valueAsNumber,
        train_fraction: share.valueAsNumber / 100,
        resample_rounds: 0,
        with_plots: true,
      };
      const [response] = await stream("Evaluate", [request], control);
      return report(response);
    });
  return page(
    "Evaluate",
    "Scores retrieval and classification on the collection's own labels.",
    form(
      "row",
      "Evaluate",
      run,
      field("Classifier", method),
      field("Splits", splits),
      field("Training, %", share),
    ),
    outlet.element,
  );
}
