// Calls to the JSON API. The API key lives in this tab alone, and travels only in a header.

const KEY = "texsim API key";
const BUSY_PAUSES = [100, 300, 900];

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class ApiError extends Error {
  constructor({ code, message, choice }) {
    super(message);
    this.code = code;
    this.choice = choice; // { field, options } that would settle it, if any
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
 * Gives parsed JSON, a Blob or nothing. `body` is a file, or something to send as JSON.
 * A participant's `token` takes the place of the API key.
 */
export async function call(method, path, { query = {}, body, signal, token = key.get() } = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const url = `api/${path}?${queryString(query)}`;
  const response = await patientFetch(url, { method, headers, body, signal }).catch((error) => {
    const message = "The server cannot be reached. Is texsim still running?";
    throw error.name === "AbortError" ? error : new ApiError({ code: "UNAVAILABLE", message });
  });
  if (response.status === 204) return undefined;
  const isJson = response.headers.get("Content-Type")?.startsWith("application/json");
  if (response.ok) return isJson ? response.json() : response.blob();
  const fallback = { message: `The server answered with status ${response.status}.` };
  throw new ApiError(isJson ? await response.json() : fallback);
}

/** A roomful of participants can keep the server busy for a moment. */
async function patientFetch(url, request) {
  for (const milliseconds of BUSY_PAUSES) {
    const response = await fetch(url, request);
    if (response.status !== 429 || request.method === "POST") return response;
    await new Promise((resolve) => setTimeout(resolve, milliseconds * (1 + Math.random())));
  }
  return fetch(url, request);
}

/** Every page of a listing, whose items are under the last word of its path. */
export async function listAll(path) {
  const items = [];
  let token = "";
  do {
    const page = await call("GET", path, { query: { page_size: 1000, page_token: token } });
    items.push(...page[path.split("/").at(-1)]);
    token = page.next_page_token;
  } while (token);
  return items;
}

/** The path of something in a collection. */
export function within(collection, ...parts) {
  return ["collections", collection.name, ...parts].map(encodeURIComponent).join("/");
}

/** Runs `create(replace)`, and again with the user's leave if the name is taken. */
export async function askingToReplace(create) {
  try {
    return await create(false);
  } catch (error) {
    if (error.code !== "ALREADY_EXISTS" || !confirm(`The ${error.message}. Replace it?`))
      throw error;
    return create(true);
  }
}
