// Calling the public API.

import { tags } from "./dom.js";
import { address } from "./format.js";
import { askForKey, storedKey } from "./key.js";

const LARGEST_PAGE = 10_000;

let visit = new AbortController();

class ApiError extends Error {
  name = "ApiError";

  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** What the page that is being left still waits for ends in an AbortError. */
export function abandonCalls() {
  visit.abort();
  visit = new AbortController();
}

/** Aborts when the user leaves the page. */
export const pageSignal = () => visit.signal;

export const get = (path, query) => call("GET", address(path, query));
export const post = (path, body) => call("POST", path, JSON.stringify(body));
export const put = (path, body) => call("PUT", path, JSON.stringify(body));
export const remove = (path) => call("DELETE", path);

export function postFile(path, query, file) {
  const body = new FormData();
  body.append("file", file);
  return call("POST", address(path, query), body);
}

/** A plain link could not send the key. */
export async function download(path, query, fileName) {
  const href = URL.createObjectURL(await get(path, query));
  tags.a({ href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

/** Every page of a list. */
export async function getAll(path, things, query) {
  let entries = [];
  let cursor;
  do {
    const page = await get(path, { ...query, limit: LARGEST_PAGE, cursor });
    entries = entries.concat(page[things]);
    cursor = page.next_cursor;
  } while (cursor);
  return entries;
}

/** For `.catch`, where it is no failure that something is not there. */
export function ifMissing(fallback) {
  return (error) => (error.status === 404 ? fallback : Promise.reject(error));
}

async function call(method, path, body) {
  const { signal } = visit;
  const key = storedKey();
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  // A write goes through even if the user moves on.
  const options = { method, headers, body, signal: method === "GET" ? signal : null };
  const [response, answer] = await exchange(path, options).finally(() => signal.throwIfAborted());
  if (response.ok) return answer;
  if (response.status === 401 || (response.status === 403 && key)) {
    if (key === storedKey()) await askForKey();
    signal.throwIfAborted();
    return call(method, path, body);
  }
  throw new ApiError(answer.detail ?? `The server answered ${response.status}.`, response.status);
}

async function exchange(path, options) {
  try {
    const response = await fetch(`/v1/${path}`, options);
    if (response.status === 204) return [response, null];
    const isJson = /^application\/(problem\+)?json/.test(response.headers.get("Content-Type"));
    return [response, await (isJson ? response.json() : response.blob())];
  } catch {
    throw new ApiError("The server did not answer. Check that it is running, and try again.");
  }
}
