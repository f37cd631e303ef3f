// Talking to `holotype review`.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.isConflict = status === 409;
  }
}

export async function call(name, body = {}) {
  const request = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`api/${name}`, request).catch(() => {
    throw new Refusal(
      "Holotype has stopped. Your decisions so far are saved. Start the review again to go on.",
    );
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}

// The box is in the address, so that the browser does not keep a close-up of an older one.
export function photoAddress({ id, box }, view) {
  const cropped = view === "tile" || view === "close-up";
  return `photo/${id}/${view}${cropped && box ? `?${box}` : ""}`;
}

export const referenceAddress = (key) => `reference/${key}`;

export async function whyNoPhoto(address) {
  const response = await fetch(address);
  return (await response.json().catch(() => ({ error: "The photo is no longer in the table." }))).error;
}
