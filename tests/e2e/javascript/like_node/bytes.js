const crypto = require("crypto");
const zlib = require("node:zlib");
const { StringDecoder } = require("string_decoder");

const text = "héllo wörld ✓ 😀?>";
for (const encoding of ["utf8", "hex", "base64", "base64url", "latin1", "ascii", "utf16le"]) {
  console.log(encoding, Buffer.from("abcdef12", encoding), JSON.stringify(Buffer.from(text).toString(encoding)));
}
console.log(Buffer.from("aGk\n-_=junk", "base64"), Buffer.from("0fzz", "hex"), Buffer.byteLength(text));
const buffer = Buffer.alloc(8);
console.log(buffer.write("aé€€"), buffer, buffer.readUInt32BE(0), buffer.subarray(1, 3).toString(), buffer.toString("hex", 1, 2));
console.log(Buffer.concat([buffer, new Uint8Array([7])]).indexOf(7), JSON.stringify(Buffer.from([1])), buffer.includes("é"));
const bytes = new TextEncoder().encode(`\ufeff${text}`);
const decoder = new TextDecoder();
console.log([...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })).join("") === text);
console.log(new StringDecoder().write(Buffer.from([0x61, 0xe2])), new TextDecoder().decode(Uint8Array.of(0xff)), btoa("hi"), atob("aGk="));

for (const name of ["md5", "sha1", "sha224", "SHA256", "sha384", "sha512"]) {
  console.log(crypto.createHash(name).update(text).update(buffer).digest("hex"));
  console.log(crypto.createHmac(name, "key".repeat(30)).update(text).digest("base64"));
}
console.log(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()));
console.log(crypto.randomBytes(70_000).length, crypto.randomInt(5, 6), crypto.timingSafeEqual(buffer, Buffer.alloc(8)));
console.log(zlib.gunzipSync(zlib.gzipSync(text)).toString(), zlib.inflateSync(Buffer.from("eJzLyAQAATsA0g==", "base64")));

(async () => {
  console.log(Buffer.from(await globalThis.crypto.subtle.digest("SHA-1", bytes)).toString("hex"));
  const { Readable, promises } = require("stream");
  const hash = crypto.createHash("md5").setEncoding("hex");
  await promises.pipeline(Readable.from(["a", "b"]), zlib.createGzip(), zlib.createGunzip(), hash, async (digests) => {
    for await (const digest of digests) console.log(digest);
  });
})();
