const numbers = [0, -1.005, 1234567.891, 0.000456, 999999, 1e21, NaN];
for (const options of [
  undefined,
  { maximumFractionDigits: 0 },
  { minimumFractionDigits: 2, maximumFractionDigits: 2 },
  { style: "currency", currency: "USD" },
  { style: "percent" },
  { notation: "compact" },
  { maximumSignificantDigits: 2, signDisplay: "always" },
]) {
  console.log(numbers.map((number) => number.toLocaleString("en-US", options)).join(" | "));
}
console.log((12345678n).toLocaleString("en-US"), Intl.NumberFormat("en-US").format(1000));

const date = new Date(Date.UTC(2024, 6, 4, 15, 5, 9));
for (const options of [
  {},
  { month: "short", day: "numeric", year: "numeric" },
  { weekday: "long", year: "numeric", month: "long", day: "numeric" },
  { month: "long", year: "numeric" },
  { hour: "2-digit", minute: "2-digit", hour12: false },
  { dateStyle: "medium", timeStyle: "short" },
  { timeZone: "America/New_York", timeZoneName: "short" },
  { timeZone: "Asia/Kolkata", timeZoneName: "short" },
]) {
  console.log(date.toLocaleString("en-US", { timeZone: "UTC", ...options }).replace("\u202f", " "));
}
console.log(date.toLocaleDateString("en-US"), date.toLocaleDateString("en-CA"), date.toLocaleString("sv-SE"), String(date));

console.log(date.toLocaleString("zh-CN"), date.toLocaleString("en-GB"));
console.log(["vi-VN", "de", "fr-FR", "ru", "zh-CN"].map((locale) => (1234567.5).toLocaleString(locale)).join("|"));

const words = ["b", "B", "a10", "a2", "É", "e", "f", "_x", "a b", "a-b", "ab", "Z", "1", "a.md", "A", "é", "a/b"];
console.log(words.toSorted((a, b) => a.localeCompare(b)).join(" "));
console.log(words.toSorted(new Intl.Collator("en", { numeric: true, sensitivity: "base" }).compare).join(" "));
console.log([...new Intl.Segmenter().segment("é👨‍👩‍👧🇫🇷x")].length);
