// Building the page. Strings only ever become text nodes and attribute values, and never markup.

/** @typedef {Node | string | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  fill(made, ...children);
  return made;
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/** @type {(className: string, ...children: Child[]) => HTMLDivElement} */
export const box = (className, ...children) => element("div", { className }, ...children);

/** @type {(label: string, onclick: () => unknown) => HTMLButtonElement} */
export const button = (label, onclick) => element("button", { type: "button", onclick }, label);

/** @type {(label: string, control: HTMLElement) => HTMLLabelElement} */
export const field = (label, control) => element("label", {}, label, control);

/** @type {(label: string, control: HTMLInputElement) => HTMLLabelElement} */
export const check = (label, control) => element("label", {}, control, label);

/** @type {(name: string, value: number, min: number, max: number) => HTMLInputElement} */
export const number = (name, value, min, max) =>
  element("input", {
    type: "number",
    name,
    required: true,
    min: `${min}`,
    max: `${max}`,
    value: `${value}`,
  });

/** @type {(name: string, options: string[][]) => HTMLSelectElement} */
export const choice = (name, options) =>
  element(
    "select",
    { name },
    ...options.map(([value, label]) => new Option(label ?? value, value)),
  );

/**
 * A form that ends with its button.
 * @param {string} className
 * @param {string} action
 * @param {() => unknown} submit
 * @param {Child[]} children
 */
export function form(className, action, submit, ...children) {
  const made = element(
    "form",
    { className },
    ...children,
    element("button", { className: "primary" }, action),
  );
  made.onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return made;
}

/** @type {(title: string, about: string, ...children: Child[]) => HTMLDivElement} */
export const page = (title, about, ...children) =>
  box(
    "stack",
    box("", element("h1", { className: "name" }, title), box("soft", about)),
    ...children,
  );

/** @type {(title: string, ...children: Child[]) => HTMLElement} */
export const panel = (title, ...children) =>
  element(
    "section",
    { className: "panel stack" },
    element("h2", { className: "name" }, title),
    ...children,
  );

/** @type {(error: unknown) => HTMLElement} */
export const failure = (error) =>
  element(
    "p",
    { className: "error", role: "alert" },
    error instanceof Error ? error.message : `${error}`,
  );

/** @type {(type: string, data: string) => string} */
export const dataUrl = (type, data) => `data:${type};base64,${data}`;

/** @type {(png: string, alt: string) => HTMLImageElement} */
export const picture = (png, alt) =>
  element("img", { className: "picture", src: dataUrl("image/png", png), alt });

/** @type {(label: string, name: string, data: string) => HTMLAnchorElement} */
export const download = (label, name, data) =>
  element(
    "a",
    { className: "button", download: name, href: dataUrl("application/octet-stream", data) },
    label,
  );

/** @type {(share: number) => string} */
export const percent = (share) => `${(100 * share).toFixed(1)} %`;

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
