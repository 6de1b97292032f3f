const SYMBOLS: Record<string, string> = {
  AUD: "A$",
  BRL: "R$",
  CAD: "CA$",
  CNY: "CN¥",
  EUR: "€",
  GBP: "£",
  HKD: "HK$",
  INR: "₹",
  JPY: "¥",
  KRW: "₩",
  MXN: "MX$",
  USD: "$",
};
const SCALES = { short: ["", "K", "M", "B", "T"], long: ["", " thousand", " million", " billion", " trillion"] };

/** Languages, what groups their digits and their decimal mark. All others get those of English. */
const SEPARATORS: [RegExp, string, string][] = [
  [/^(da|de|id|nl|pt|tr|vi)\b/, ".", ","],
  [/^fr\b/, "\u202f", ","],
  [/^(cs|fi|nb|ru|sv|uk)\b/, "\u00a0", ","],
];

/** The whole number `digits` times ten to the `power`. Rounding decimal digits gets 1.005 right. */
interface Decimal {
  digits: bigint;
  power: number;
}

function decimalOf(value: number | bigint): Decimal {
  const [, whole, fraction = "", exponent = 0] = /(\d+)(?:\.(\d+))?(?:e(.+))?/.exec(String(value))!;
  return { digits: BigInt(whole + fraction), power: Number(exponent) - fraction.length };
}

const wholeDigits = ({ digits, power }: Decimal) => (digits ? String(digits).length + power : 1);

function round({ digits, power }: Decimal, places: number): Decimal {
  const unit = 10n ** BigInt(Math.abs(power + places));
  return { digits: power + places >= 0 ? digits * unit : (digits + unit / 2n) / unit, power: -places };
}

function formatDigits(number: Decimal, options: Options): string {
  const isCompact = options.notation === "compact";
  const usual = options.style === "currency" && !isCompact && !["JPY", "KRW"].includes(options.currency) ? 2 : 0;
  let least = options.minimumFractionDigits ?? Math.min(usual, options.maximumFractionDigits ?? usual);
  const placesFor = (each: Decimal) => {
    if (options.maximumSignificantDigits) return options.maximumSignificantDigits - wholeDigits(each);
    const most = isCompact
      ? Math.max(0, 2 - wholeDigits(each))
      : (options.style ?? "decimal") === "decimal" || options.style === "unit"
        ? 3
        : usual;
    return options.maximumFractionDigits ?? Math.max(least, most);
  };
  const scaled = (step: number) => {
    const each = { ...number, power: number.power - 3 * step };
    return round(each, placesFor(each));
  };
  let step = isCompact ? Math.min(4, Math.max(0, Math.floor((wholeDigits(number) - 1) / 3))) : 0;
  if (isCompact && step < 4 && wholeDigits(scaled(step)) > 3) step++;
  const rounded = scaled(step);
  if (options.maximumSignificantDigits)
    least = Math.max(0, (options.minimumSignificantDigits ?? 1) - wholeDigits(rounded));

  const places = Math.max(0, -rounded.power);
  const text = String(round(rounded, places).digits).padStart(places + (options.minimumIntegerDigits ?? 1), "0");
  const whole = text.slice(0, text.length - places);
  const fraction = text.slice(whole.length).replace(/0+$/, "").padEnd(least, "0");
  const isGrouped = options.useGrouping !== false && (!isCompact || whole.length > 4);
  const scale = SCALES[options.compactDisplay === "long" ? "long" : "short"][step];
  return (isGrouped ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole) + (fraction && `.${fraction}`) + scale;
}

function format(given: unknown, options: Options): string {
  const value = typeof given === "bigint" ? given : Number(given);
  const isPercent = options.style === "percent";
  let text = Number.isNaN(value) ? "NaN" : "∞";
  if (typeof value === "bigint" || Number.isFinite(value)) {
    const { digits, power } = decimalOf(value);
    text = formatDigits({ digits, power: power + (isPercent ? 2 : 0) }, options);
  }
  const isNegative = value < 0 || Object.is(value, -0);
  const shown =
    { always: true, never: false, exceptZero: /[1-9∞]/.test(text) }[options.signDisplay as string] ?? isNegative;
  const code = options.style === "currency" && options.currency.toUpperCase();
  const symbol = code ? (options.currencyDisplay !== "code" && SYMBOLS[code]) || `${code}\u00a0` : "";
  return `${shown ? (isNegative ? "-" : "+") : ""}${symbol}${text}${isPercent ? "%" : options.style === "unit" ? ` ${options.unit}` : ""}`;
}

export class NumberFormat {
  format: (value: unknown) => string;
  resolvedOptions: () => Options;

  constructor(locale?: unknown, options: Options = {}) {
    const [, group = ",", point = "."] = SEPARATORS.find(([languages]) => languages.test(String(locale))) ?? [];
    this.format = (value) => format(value, options).replace(/[,.]/g, (mark) => (mark === "," ? group : point));
    this.resolvedOptions = () => ({ locale: "en-US", numberingSystem: "latn", ...options });
  }
}
