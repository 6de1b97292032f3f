const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

const DATE_STYLES: Record<string, Options> = {
  full: { weekday: "long", month: "long", day: "numeric", year: "numeric" },
  long: { month: "long", day: "numeric", year: "numeric" },
  medium: { month: "short", day: "numeric", year: "numeric" },
  short: { month: "numeric", day: "numeric", year: "2-digit" },
};

/** How locales write a date in numbers. All others, and dates in words, get American English. */
const LAYOUTS = [
  { locales: /^sv\b/, order: "ymd", mark: "-", isPadded: true, hour12: false, beforeTime: " " },
  { locales: /^en-CA\b/, order: "ymd", mark: "-", isPadded: true },
  { locales: /^en-GB\b/, order: "dmy", mark: "/", isPadded: true, hour12: false },
  { locales: /^zh(-CN|-Hans|$)/, order: "ymd", mark: "/", hour12: false, beforeTime: " " },
  { locales: /^/, order: "mdy", mark: "/" },
];
type Layout = (typeof LAYOUTS)[number];

/** A part's type and text, or the text that stands between two parts. */
type Piece = [type: string, value: string] | string;

/** The offset in seconds and the name of a zone at a moment. */
function zoneAt(zone: string, time: number): [number, string] {
  if (/^(etc\/)?(utc|gmt)$/i.test(zone)) return [0, "UTC"];
  const [seconds, name] = native.zoneAt(zone, Math.floor(time / 1000)).split(" ");
  if (!name) throw new RangeError(`Invalid time zone specified: ${zone}`);
  const offset = Number(seconds);
  const [sign, hours] = [offset < 0 ? "-" : "+", Math.floor(Math.abs(offset) / 3600)];
  const minutes = number(Math.floor(Math.abs(offset) / 60) % 60, "2-digit");
  const isAmerican = /^(America|US)\//.test(zone) && /^[ECMPA]K?[SD]T$/.test(name);
  return [offset, isAmerican ? name : `GMT${offset ? sign + hours + (minutes === "00" ? "" : `:${minutes}`) : ""}`];
}

const localZone = () => (process.env.TZ && native.zoneAt(process.env.TZ, 0) ? process.env.TZ : "UTC");

const number = (value: number, style: string) =>
  style === "2-digit" ? String(value % 100).padStart(2, "0") : String(value);
const word = (name: string, style: string) => name.slice(0, { short: 3, narrow: 1 }[style]);

function joined(separator: string, ...groups: (Piece[] | undefined | false)[]): Piece[] {
  return groups
    .filter((group) => group && group.length > 0)
    .flatMap((group, at) => (at > 0 ? [separator, ...(group as Piece[])] : (group as Piece[])));
}

function datePieces(date: Date, options: Options, layout: Layout): Piece[] {
  const part = (type: string, text: (style: string) => string): Piece[] =>
    options[type] ? [[type, text(options[type])]] : [];
  const isSpelled = ["long", "short", "narrow"].includes(options.month);
  const small = (value: number) => (style: string) => number(value, layout.isPadded && !isSpelled ? "2-digit" : style);
  const month = part(
    "month",
    isSpelled ? (style) => word(MONTHS[date.getUTCMonth()], style) : small(date.getUTCMonth() + 1),
  );
  const [day, year] = [
    part("day", small(date.getUTCDate())),
    part("year", (style) => number(date.getUTCFullYear(), style)),
  ];
  const numeric = joined(layout.mark, ...[...layout.order].map((letter) => ({ y: year, m: month, d: day })[letter]));
  const rest = isSpelled ? joined(options.day ? ", " : " ", joined(" ", month, day), year) : numeric;
  return joined(
    ", ",
    part("weekday", (style) => word(DAYS[date.getUTCDay()], style)),
    rest,
  );
}

function timePieces(date: Date, options: Options, zoneName: string): Piece[] {
  const hasPeriod = options.hour && (options.hour12 ?? !options.hourCycle?.startsWith("h2"));
  const hours = date.getUTCHours();
  const clock = joined(
    ":",
    options.hour && [["hour", hasPeriod ? number(hours % 12 || 12, options.hour) : number(hours, "2-digit")]],
    options.minute && [["minute", number(date.getUTCMinutes(), "2-digit")]],
    options.second && [["second", number(date.getUTCSeconds(), "2-digit")]],
  );
  const fraction = String(date.getUTCMilliseconds())
    .padStart(3, "0")
    .slice(0, options.fractionalSecondDigits ?? 0);
  return joined(
    " ",
    joined(".", clock, fraction !== "" && [["fractionalSecond", fraction]]),
    hasPeriod && [["dayPeriod", hours < 12 ? "AM" : "PM"]],
    options.timeZoneName && [
      ["timeZoneName", options.timeZoneName === "long" && zoneName === "UTC" ? "Coordinated Universal Time" : zoneName],
    ],
  );
}

export class DateTimeFormat {
  #options: Options;
  #layout: Layout;
  #separator: string;

  /** `usual` is for the methods of `Date`: what each shows unless told otherwise. */
  constructor(locale?: unknown, given: Options = {}, usual?: "date" | "time" | "both") {
    const { dateStyle, timeStyle } = given;
    const time = { hour: "numeric", minute: "2-digit", second: timeStyle === "short" ? undefined : "2-digit" };
    const zone = { timeZoneName: { full: "long", long: "short" }[timeStyle as string] };
    const options: Options = { ...DATE_STYLES[dateStyle], ...(timeStyle && { ...time, ...zone }), ...given };
    const hasDate = ["weekday", "year", "month", "day"].some((field) => options[field]);
    const hasTime = ["hour", "minute", "second"].some((field) => options[field]);
    if (!hasDate && usual !== "time" && (!hasTime || usual === "date"))
      Object.assign(options, DATE_STYLES.short, { year: "numeric" });
    if (!hasTime && (usual === "time" || (usual === "both" && !hasDate))) Object.assign(options, time);
    this.#layout = LAYOUTS.find(({ locales }) => locales.test(String(locale)))!;
    this.#options = { hour12: this.#layout.hour12, ...options, timeZone: options.timeZone ?? localZone() };
    const isWeekdayAlone = hasDate && !options.day && !options.month && !options.year;
    this.#separator = this.#layout.beforeTime ?? (options.month === "long" ? " at " : isWeekdayAlone ? " " : ", ");
  }

  formatToParts(given: Date | number = Date.now()): { type: string; value: string }[] {
    if (Number.isNaN(Number(given))) throw new RangeError("Invalid time value");
    const [offset, zoneName] = zoneAt(this.#options.timeZone, Number(given));
    const date = new Date(Number(given) + offset * 1000);
    const pieces = joined(
      this.#separator,
      datePieces(date, this.#options, this.#layout),
      timePieces(date, this.#options, zoneName),
    );
    return pieces.map((piece) =>
      typeof piece === "string" ? { type: "literal", value: piece } : { type: piece[0], value: piece[1] },
    );
  }

  format = (date?: Date | number): string =>
    this.formatToParts(date)
      .map(({ value }) => value)
      .join("");

  resolvedOptions(): Options {
    return { locale: "en-US", calendar: "gregory", numberingSystem: "latn", ...this.#options };
  }
}
