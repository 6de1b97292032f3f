// Paths as `file:` URLs and back. Nearly every ES module does this, and it needs no URL parser.

import { coded } from "./errors";

export function toFileUrl(absolutePath: string): string {
  return `file://${encodeURI(absolutePath).replace(/[?#~]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`)}`;
}

export function fileURLToPath(url: string | URL): string {
  if (typeof url === "string" && /^file:\/\/\/[\w/.@+-]*$/.test(url) && !/\/\.\.?(\/|$)/.test(url)) return url.slice(7);
  const { protocol, hostname, pathname } = typeof url === "string" ? new URL(url) : url;
  if (protocol !== "file:") throw coded("ERR_INVALID_URL_SCHEME", "The URL must be of scheme file", TypeError);
  if (hostname)
    throw coded("ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux', TypeError);
  if (/%2f/i.test(pathname))
    throw coded("ERR_INVALID_FILE_URL_PATH", "File URL path must not include encoded / characters", TypeError);
  return decodeURIComponent(pathname);
}
