// Requests to the server, with the secret from the link or else the token that the user typed.
const PATIENCE = 4000;

export class Refusal extends Error {
  constructor(reason, details = {}) {
    super(reason);
    Object.assign(this, details);
  }
}

// It sends "slow" while a request is overdue, "answered" when any is answered, and "locked" on a 401.
export const server = new EventTarget();
const announce = (type, detail) => server.dispatchEvent(new CustomEvent(type, { detail }));

export async function request(action, fields = {}) {
  const password = sessionStorage.token ?? location.hash.slice(1);
  const overdue = setTimeout(() => announce("slow"), PATIENCE);
  let response;
  try {
    response = await fetch(`page/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${password}` },
      body: JSON.stringify(fields),
    });
  } catch {
    throw new Refusal("The server doesn't answer. Is newsclf serve still running?");
  } finally {
    clearTimeout(overdue);
  }
  announce("answered");
  if (response.ok) return response;
  if (response.status === 401) announce("locked", response.headers.get("WWW-Authenticate"));
  const { error, ...details } = await response.json().catch(() => ({ error: "The server failed: see its messages." }));
  throw new Refusal(error, { ...details, status: response.status });
}

// A label that this tab still holds may have been renamed since.
export const renamed = new Map();
export const today = (label) => renamed.get(label) ?? label;
export const tagsIn = (label) => (label ? [...new Set(label.split("\n").map(today))] : []);

export const ask = async (action, fields) => (await request(action, fields)).json();
