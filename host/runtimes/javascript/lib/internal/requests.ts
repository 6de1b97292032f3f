// One HTTP exchange, for `fetch` and `http`.

import { hostError } from "./errors";
import { requests } from "./loop";

const REASONS = `100 Continue, 101 Switching Protocols, 102 Processing, 103 Early Hints, 200 OK, 201 Created, 202
  Accepted, 203 Non-Authoritative Information, 204 No Content, 205 Reset Content, 206 Partial Content,
  207 Multi-Status, 208 Already Reported, 226 IM Used, 300 Multiple Choices, 301 Moved Permanently, 302
  Found, 303 See Other, 304 Not Modified, 305 Use Proxy, 307 Temporary Redirect, 308 Permanent Redirect,
  400 Bad Request, 401 Unauthorized, 402 Payment Required, 403 Forbidden, 404 Not Found, 405 Method Not
  Allowed, 406 Not Acceptable, 407 Proxy Authentication Required, 408 Request Timeout, 409 Conflict, 410
  Gone, 411 Length Required, 412 Precondition Failed, 413 Payload Too Large, 414 URI Too Long, 415
  Unsupported Media Type, 416 Range Not Satisfiable, 417 Expectation Failed, 418 I'm a Teapot, 421
  Misdirected Request, 422 Unprocessable Entity, 423 Locked, 424 Failed Dependency, 425 Too Early, 426
  Upgrade Required, 428 Precondition Required, 429 Too Many Requests, 431 Request Header Fields Too
  Large, 451 Unavailable For Legal Reasons, 500 Internal Server Error, 501 Not Implemented, 502 Bad
  Gateway, 503 Service Unavailable, 504 Gateway Timeout, 505 HTTP Version Not Supported, 506 Variant Also
  Negotiates, 507 Insufficient Storage, 508 Loop Detected, 510 Not Extended, 511 Network Authentication
  Required`;

export const STATUS_CODES: Record<number, string> = Object.fromEntries(
  REASONS.replace(/\s+/g, " ")
    .split(", ")
    .map((entry) => [entry.slice(0, 3), entry.slice(4)]),
);

/** Sends `request`. If `signal` aborts first, the promise is rejected with its reason. */
export function send(request: HttpRequest, signal?: AbortSignal): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const id = native.startRequest(request);
    const abort = () => {
      requests.delete(id);
      native.cancelRequest(id);
      reject(signal!.reason);
    };
    signal?.addEventListener("abort", abort);
    requests.set(id, (response, failure) => {
      signal?.removeEventListener("abort", abort);
      const failed = /refused/i.test(String(failure)) ? "ECONNREFUSED" : "ECONNRESET";
      if (response) resolve(response);
      else reject(hostError(failure, { "not-found": "ENOTFOUND", failed }));
    });
  });
}
