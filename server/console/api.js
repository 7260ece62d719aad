// Calls to the gateway. proto/weft/v1 has the messages.

import { box, element, field, form } from "./dom.js";
import { explained } from "./remedies.js";

/** @typedef {{ stage: string, done: number, total: number }} Progress */
/** @typedef {{ signal: AbortSignal, progress: (progress: Progress) => void }} Control */

/** @type {Promise<void> | undefined} */
let asking;

// The token lasts as long as the tab, and is never part of an address.
function askForToken() {
  asking ??= new Promise((resolve) => {
    const input = element("input", {
      type: "password",
      name: "token",
      required: true,
      pattern: "\\s*[!-~]+\\s*",
    });
    const dialog = element("dialog", { className: "panel" });
    const about = sessionStorage.token
      ? "The server does not know that token."
      : "It is in the server's token file.";
    dialog.append(
      form(
        "stack",
        "Sign in",
        () => dialog.close(),
        element("h2", {}, "This server needs a token"),
        box("soft", about),
        field("Token", input),
      ),
    );
    dialog.onclose = () => {
      sessionStorage.token = input.validity.valid ? input.value.trim() : "";
      dialog.remove();
      asking = undefined;
      resolve();
    };
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

/**
 * @param {string} method
 * @param {object[]} requests
 * @param {AbortSignal} [signal]
 */
async function post(method, requests, signal) {
  const body = requests.map((request) => JSON.stringify(request)).join("\n");
  for (let pause = 100; ; pause *= 2) {
    const headers = {
      "Content-Type": "application/json",
      Authorization: `Bearer ${sessionStorage.token ?? ""}`,
    };
    const response = await fetch(`v1/${method}`, { method: "POST", headers, body, signal }).catch(
      (error) => {
        throw signal?.aborted
          ? error
          : new Error("The server cannot be reached. Is weftd running?");
      },
    );
    if (response.ok) return response;
    if (response.status === 401) await askForToken();
    else if ([429, 503].includes(response.status) && pause < 4000)
      await new Promise((wake) => setTimeout(wake, pause));
    else throw new Error(explained((await response.json()).error));
  }
}

/** @type {(method: string, request: object, signal?: AbortSignal) => Promise<any>} */
export const call = async (method, request, signal) =>
  (await post(method, [request], signal)).json();

/**
 * Makes a streaming call, passes on its progress, and returns its other responses.
 * @param {string} method
 * @param {object[]} requests
 * @param {Control} control
 * @returns {Promise<any[]>}
 */
export async function stream(method, requests, control) {
  const body = /** @type {ReadableStream} */ ((await post(method, requests, control.signal)).body);
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const results = [];
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const response of lines.map((line) => JSON.parse(line))) {
      // Only the failure of a whole call has a status.
      if (response.error?.status) throw new Error(explained(response.error));
      if (response.progress) control.progress(response.progress);
      else results.push(response);
    }
  }
  return results;
}

/**
 * @param {File} file
 * @param {string} [name]
 * @returns {Promise<{ name: string, data: string }>}
 */
export function imageOf(file, name = file.name) {
  return new Promise((resolve, reject) => {
    if (file.size > 256 << 20)
      throw new Error(`${name} is over 256 MiB; ingest it with \`weft ingest --tile\``);
    const reader = new FileReader();
    reader.onload = () => resolve({ name, data: `${reader.result}`.split(",")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${name} cannot be read`));
    reader.readAsDataURL(file);
  });
}
