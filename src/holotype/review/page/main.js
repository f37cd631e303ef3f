// Starts the page, and keeps its counts fresh.

import { listen, perform } from "./actions.js";
import { refreshBar, setUpBar, showNotices } from "./bar.js";
import { showGrid } from "./grid.js";
import { showAgain, showNext } from "./single.js";
import { state } from "./state.js";

const POLL = 1500; // Milliseconds.

const showFirst = () => (state.mode === "single" ? showNext() : showGrid());

setUpBar((change) =>
  perform(() => {
    change();
    state.skipped.clear();
    return showFirst();
  }),
);

listen({
  afterEach: refreshBar,
  // Another tab or the table got there first, so show how things stand now.
  onConflict: () => (state.mode === "single" ? showAgain() : showGrid()),
});

async function poll() {
  if (!document.hidden) await refreshBar().catch((error) => showNotices([error.message]));
  setTimeout(poll, POLL);
}

await perform(() => refreshBar().then(showFirst));
setTimeout(poll, POLL);
