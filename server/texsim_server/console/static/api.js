// Calls to the JSON API. The API key lives in this tab alone, and travels only in a header.

const KEY = "texsim API key";
const BUSY_PAUSES = [100, 300, 900];

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class ApiError extends Error {
  constructor({ code, message, choice, needsKey }) {
    super(message);
    this.code = code;
    this.choice = choice; // { field, options } that would settle it, if any
    this.needsKey = needsKey; // whether another API key would
  }
}

/** An array becomes a repeated parameter. What is empty is left out. */
export function queryString(values) {
  const entries = Object.entries(values).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter((each) => each != null && each !== "")
      .map((each) => [name, each]),
  );
  return new URLSearchParams(entries).toString();
}

/**
 * Gives parsed JSON, a File or nothing. `body` is a file, or something to send as JSON.
 * A participant's `token` takes the place of the API key.
 */
export async function call(method, path, { query = {}, body, signal, token } = {}) {
  const bearer = token ?? key.get();
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  if (body instanceof File) {
    await checkReadable(body);
  } else if (body) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const url = `api/${path}?${queryString(query)}`;
  const response = await patientFetch(url, { method, headers, body, signal }).catch((error) => {
    const message = "The server cannot be reached. Is texsim still running?";
    throw error.name === "AbortError" ? error : new ApiError({ code: "UNAVAILABLE", message });
  });
  if (!response.ok) throw await errorIn(response, token === undefined);
  if (response.status === 204) return undefined;
  const fileName = response.headers.get("Content-Disposition")?.split("''")[1];
  if (isJson(response) && !fileName) return response.json();
  return new File([await response.blob()], decodeURIComponent(fileName ?? ""));
}

/** To `fetch`, a file that cannot be read looks like a server that is down. */
async function checkReadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
  } catch {
    throw new Error(`“${file.name}” cannot be read: it is a folder, or has moved or changed.`);
  }
  if (!file.size) throw new Error(`“${file.name}” is empty.`);
}

/** A roomful of participants can keep the server busy for a moment. */
async function patientFetch(url, request) {
  for (const milliseconds of BUSY_PAUSES) {
    const response = await fetch(url, request);
    if (response.status !== 429 || request.method === "POST") return response;
    await pause(milliseconds * (1 + Math.random()));
  }
  return fetch(url, request);
}

function isJson(response) {
  return response.headers.get("Content-Type")?.startsWith("application/json");
}

async function errorIn(response, usedKey) {
  const { status } = response;
  if (!isJson(response)) {
    const code = status >= 500 ? "UNAVAILABLE" : "UNKNOWN"; // a proxy's answer
    return new ApiError({ code, message: `The server answered with status ${status}.` });
  }
  const error = await response.json();
  if (usedKey && status === 401) {
    return new ApiError({ ...error, message: "This server needs an API key.", needsKey: true });
  }
  return new ApiError({ ...error, needsKey: usedKey && status === 403 && key.get() !== null });
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Every page of a listing, whose items are under the last word of its path. */
export async function listAll(path, { query, signal } = {}) {
  const items = [];
  let token = "";
  do {
    const paging = { page_size: 1000, page_token: token };
    const page = await call("GET", path, { query: { ...query, ...paging }, signal });
    items.push(...page[path.split("/").at(-1)]);
    token = page.next_page_token;
  } while (token);
  return items;
}

/** The path of something in a collection. */
export function within(collection, ...parts) {
  return ["collections", collection.name, ...parts].map(encodeURIComponent).join("/");
}
