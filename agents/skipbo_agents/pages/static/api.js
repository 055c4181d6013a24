import { byId } from "./dom.js";

const PATIENCE = 500; // milliseconds before a wait is shown

/** A refusal by the server, with its HTTP status; the status is 0 if no answer came. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const waits = new Set();

/** Show these words if the answer is slow to come. */
export async function waitFor(answer, words) {
  const wait = { words };
  const draw = () => {
    byId("waiting").hidden = !waits.size;
    byId("waiting").textContent = [...waits].at(-1)?.words ?? "";
  };
  const timer = setTimeout(() => {
    waits.add(wait);
    draw();
  }, PATIENCE);
  try {
    return await answer;
  } finally {
    clearTimeout(timer);
    waits.delete(wait);
    draw();
  }
}

/** GET a path of the API, or POST `body` to it. */
export async function ask(path, body) {
  const post = {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  };
  const response = await fetch(`/api/${path}`, body ? post : {}).catch(() => {
    throw new Refusal("The table does not answer. Is skipbo play --web still running?", 0);
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(detail ?? "Something went wrong. The terminal says what.", response.status);
}
