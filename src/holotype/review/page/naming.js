// Typing a name, with completion.

import { $, element } from "./dom.js";
import { state } from "./state.js";

const MOST_SHOWN = 9;

const dialog = $("#naming");
const input = $("#naming input");

const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

// Each typed word must start a word of the name ("pi ra" finds Pieris rapae), or failing that lie within it.
function matches(typed, names) {
  const pieces = fold(typed).split(/\s+/);
  const starts = (name) =>
    pieces.every((piece) =>
      fold(name)
        .split(/[\s_-]+/)
        .some((word) => word.startsWith(piece)),
    );
  const exact = names.filter((name) => name.toLowerCase() === typed.toLowerCase());
  const within = names.filter((name) => fold(name).includes(fold(typed)));
  return [...new Set([...exact, ...names.filter(starts), ...within])].slice(0, MOST_SHOWN);
}

function choicesFor(typed, likely, isNew) {
  const names = [...new Set([...likely, ...state.summary.species.map(({ name }) => name)])];
  const known = (isNew && !typed ? [] : matches(typed, names)).map((name) => ({ name }));
  if (!typed || known[0]?.name.toLowerCase() === typed.toLowerCase()) return known;
  const fresh = { name: typed, isNew: true };
  return isNew ? [fresh, ...known] : [...known, fresh];
}

// Resolves to the chosen name, or to null if the person thought better of it.
export function askName({ likely = [], isNew = false } = {}) {
  let choices = [];
  let at = 0;
  return new Promise((resolve) => {
    const finish = (name) => {
      dialog.close();
      input.blur();
      resolve(name);
    };
    const draw = () => {
      $("#names").replaceChildren(
        ...choices.map(({ name, isNew }, index) => {
          const properties = { id: `name-${index}`, role: "option", ariaSelected: String(index === at) };
          return element(
            "li",
            { ...properties, onclick: () => finish(name) },
            name,
            isNew && element("small", {}, "new species"),
          );
        }),
      );
      input.setAttribute("aria-activedescendant", `name-${at}`);
    };
    input.oninput = () => {
      choices = choicesFor(input.value.trim(), likely, isNew);
      at = 0;
      draw();
    };
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.isComposing || !choices.length || !(step || event.key === "Enter")) return;
      event.preventDefault();
      if (!step) return finish(choices[at].name);
      at = (at + step + choices.length) % choices.length;
      draw();
    };
    dialog.oncancel = () => finish(null);
    dialog.onclick = (event) => event.target === dialog && finish(null);
    $("#naming-title").textContent = isNew ? "Name the new species" : "Which species is it?";
    input.value = "";
    input.oninput();
    dialog.showModal();
  });
}
