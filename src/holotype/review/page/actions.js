// Keys and their buttons. An action is { keys, label, run }, and `quiet` ones get no button.

import { $, element, key, toast } from "./dom.js";

const KEY_NAMES = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  " ": "Space",
  Escape: "Esc",
};

let offered = [];
let hooks;
let running = Promise.resolve();
let waiting = 0;

export const keyName = (name) => KEY_NAMES[name] ?? (name.length === 1 ? name.toUpperCase() : name);

export function offer(actions) {
  offered = actions.filter(Boolean);
  const buttons = offered
    .filter((action) => !action.quiet)
    .map((action) => {
      const properties = { className: action.primary ? "primary" : "", onclick: () => attempt(action.run) };
      return element("button", properties, key(keyName(action.keys[0])), element("span", {}, action.label));
    });
  $("#actions").replaceChildren(...buttons);
}

const tell = (error) => toast(error.message, { failed: true });

// Runs a job after those before it, and tells of its failure.
export function perform(job) {
  waiting += 1;
  $("main").ariaBusy = "true";
  running = running.then(async () => {
    try {
      await job();
    } catch (error) {
      tell(error);
      if (error.isConflict) await hooks.onConflict().catch(tell);
    }
    waiting -= 1;
    await hooks.afterEach().catch(tell);
    $("main").ariaBusy = String(waiting > 0);
  });
  return running;
}

// A key pressed before the next photo is on screen would decide it unseen, so it is dropped.
export function attempt(job) {
  if (!waiting) perform(job);
}

export function listen({ afterEach, onConflict }) {
  hooks = { afterEach, onConflict };
  document.addEventListener("keydown", onKey);
  // Otherwise Enter would press a clicked button again.
  document.addEventListener("click", (event) => event.detail && event.target.closest("button, a")?.blur());
}

function onKey(event) {
  if ($("dialog[open]") || event.defaultPrevented || event.target.matches("input, select")) return;
  if (event.target.matches("button, a") && ["Enter", " "].includes(event.key)) return;
  const pressed = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const withCommand = event.ctrlKey || event.metaKey;
  if (event.altKey || (withCommand && pressed !== "z")) return;
  const action = offered.find(({ keys }) => keys.includes(withCommand ? "u" : pressed));
  if (!action) return;
  event.preventDefault();
  if (action.instant) action.run(event);
  else if (!event.repeat) attempt(() => action.run(event));
}
