// What the one-by-one view and the grid share.

import { offer } from "./actions.js";
import { nextKind, nextMode } from "./bar.js";
import { $ } from "./dom.js";
import { showHelp } from "./help.js";
import { state } from "./state.js";

export function showSection(selector) {
  for (const section of $("main").children) section.hidden = !section.matches(selector);
}

export function commonActions() {
  return [
    { keys: ["g"], quiet: true, instant: true, run: nextMode },
    { keys: ["v"], quiet: true, instant: true, run: nextKind },
    { keys: ["f"], quiet: true, instant: true, run: () => $("#path").focus() },
    { keys: ["?"], quiet: true, instant: true, run: showHelp },
  ];
}

export function showDone(showFirst, actions) {
  const skipped = state.skipped.size;
  showSection("#done");
  async function again() {
    state.skipped.clear();
    await showFirst();
  }
  offer([
    skipped && { keys: ["r"], label: "Go through what was skipped", primary: true, run: again },
    ...actions,
    ...commonActions(),
  ]);
}
