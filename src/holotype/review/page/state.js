// What this tab is looking at, and what it has done. Decisions themselves live on the server.

import { call } from "./api.js";
import { count, toast } from "./dom.js";

export const state = {
  mode: "single",
  filter: { kind: null, species: null, path: "" },
  summary: null,
  skipped: new Set(), // Bursts that were passed over in this view.
  done: [], // What can be undone, latest last.
};

const WORDS = { nothing: "Nothing there", unknown: "Unknown", uncertain: "Uncertain" };

// An answer is { species }, or { verdict } with a null verdict to withdraw a decision.
export const describe = ({ species, verdict }) => species ?? WORDS[verdict] ?? "Left to the model";

export const queue = (more) => call("queue", { ...state.filter, skipped: [...state.skipped], ...more });

// The page tells of a decision only once the server has it on disk.
export async function record(name, request, cards) {
  const { receipt } = await call(name, request);
  state.done.push({ receipt, cards, words: describe(request) });
  toast(`${describe(request)} · ${count(request.frames?.length ?? 1, "photo")} saved`);
}

// Returns the cards whose decision was undone.
export async function undo() {
  const last = state.done.at(-1);
  if (!last) {
    toast("Nothing to undo");
    return [];
  }
  try {
    await call("undo", { receipt: last.receipt });
  } finally {
    state.done.pop();
  }
  for (const card of last.cards) state.skipped.delete(card.burst);
  toast(`Undone: ${last.words}`);
  return last.cards;
}
