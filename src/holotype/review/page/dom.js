// Building elements. Text always goes in as text, never as markup.

export const $ = (selector) => document.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const key = (name) => element("kbd", {}, name);

export function count(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

// Rounding must not turn a likely name into a certain one.
export function percent(probability) {
  if (probability > 0.99) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
}

let toastTimer;

export function toast(message, { failed = false } = {}) {
  $("#toast").textContent = message;
  $("#toast").className = failed ? "shown failed" : "shown";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").classList.remove("shown"), failed ? 8000 : 2500);
}
