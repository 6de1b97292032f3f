// The Web Crypto API's hashes and randomness.

import { unavailable } from "../internal/errors";

const { createHash, getRandomValues, randomUUID } = require("crypto");
const MISSING = "decrypt deriveBits deriveKey encrypt exportKey generateKey importKey sign verify".split(" ");

export = {
  getRandomValues,
  randomUUID,
  subtle: {
    ...Object.fromEntries(MISSING.map((name) => [name, unavailable(`crypto.subtle.${name}`)])),
    digest: async (algorithm: any, data: unknown) =>
      createHash(algorithm.name ?? algorithm)
        .update(data)
        .digest().buffer,
  },
};
