// Stands in for tr46 in the URL parser, so that its large tables load only for international names.

export function toASCII(domain: string, options: object): string | null {
  return /^[ -~]*$/.test(domain) && !/xn--/i.test(domain)
    ? domain.toLowerCase()
    : require("./tr46").toASCII(domain, options);
}
