//! Exact arithmetic for money. Nothing passes through a float.

use wasm_skill_sdk::{Result, bail};

const PLACES: u32 = 6;
const ONE: i128 = 10_i128.pow(PLACES);
/// Before the point. The product of two such numbers fits an `i128`.
const MAX_DIGITS: u32 = 13;

/// A number of millionths.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal(i128);

impl Decimal {
    /// Reads `1250.5` or `-1,250.50`. A comma anywhere but between thousands could be a decimal comma, and is refused.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let digits = whole.replace(',', "");
        let is_grouped = || is_digits(&digits) && !digits.starts_with('0') && group(&digits) == whole;
        if !is_digits(fraction) || !(is_digits(whole) || is_grouped()) {
            bail!("{text:?} is not a number: write it like 1250.50, with a point and no symbol");
        }
        let fraction = fraction.trim_end_matches('0');
        if digits.len() > MAX_DIGITS as usize || fraction.len() > PLACES as usize {
            bail!("{text} has more than {MAX_DIGITS} digits before the point or {PLACES} after it");
        }
        let size: i128 = format!("{digits}{fraction:0<width$}", width = PLACES as usize).parse()?;
        Ok(Self(if text.starts_with('-') { -size } else { size }))
    }

    pub fn plus(self, other: Self) -> Result<Self> {
        Self::bounded(self.0 + other.0)
    }

    /// Halves round away from zero, here and in [`Self::percent`].
    pub fn times(self, other: Self, decimals: u32) -> Result<Self> {
        Self::rounded(self.0 * other.0, ONE, decimals)
    }

    pub fn percent(self, rate: Self, decimals: u32) -> Result<Self> {
        Self::rounded(self.0 * rate.0, ONE * 100, decimals)
    }

    /// With commas between thousands, and with `decimals` places or as many more as it needs.
    pub fn spell(self, decimals: u32) -> String {
        let (is_negative, whole, millionths) = self.parts(PLACES);
        let fraction = format!("{millionths:0width$}", width = PLACES as usize);
        let fraction = format!("{:0<width$}", fraction.trim_end_matches('0'), width = decimals as usize);
        let (sign, point) = (if is_negative { "-" } else { "" }, if fraction.is_empty() { "" } else { "." });
        format!("{sign}{}{point}{fraction}", group(&whole.to_string()))
    }

    /// Whether it is negative, its whole part, and its first `decimals` places.
    pub fn parts(self, decimals: u32) -> (bool, u64, u64) {
        (self.0 < 0, (self.0.abs() / ONE) as u64, (self.0.abs() % ONE / step(decimals)) as u64)
    }

    fn rounded(product: i128, divisor: i128, decimals: u32) -> Result<Self> {
        let divisor = divisor * step(decimals);
        Self::bounded(product.signum() * ((product.abs() + divisor / 2) / divisor) * step(decimals))
    }

    fn bounded(millionths: i128) -> Result<Self> {
        if millionths.abs() >= 10_i128.pow(MAX_DIGITS + PLACES) {
            bail!("the amount has more than {MAX_DIGITS} digits before the point");
        }
        Ok(Self(millionths))
    }
}

/// The millionths in one unit of the last place.
fn step(decimals: u32) -> i128 {
    10_i128.pow(PLACES - decimals)
}

fn group(digits: &str) -> String {
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

#[derive(Clone)]
pub struct Currency {
    pub code: String,
    pub decimals: u32,
}

impl Default for Currency {
    fn default() -> Self {
        Self { code: String::new(), decimals: 2 }
    }
}

impl Currency {
    /// The minor units are those of ISO 4217.
    pub fn parse(text: &str) -> Result<Self> {
        let code = text.to_ascii_uppercase();
        if code.len() != 3 || !code.bytes().all(|byte| byte.is_ascii_uppercase()) {
            bail!("{text:?} is not a currency code: write three letters, such as USD, EUR or CNY");
        }
        let decimals = match &*code {
            "BIF" | "CLP" | "DJF" | "GNF" | "ISK" | "JPY" | "KMF" | "KRW" | "PYG" | "RWF" | "UGX" | "VND" | "VUV"
            | "XAF" | "XOF" | "XPF" => 0,
            "BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND" => 3,
            _ => 2,
        };
        Ok(Self { code, decimals })
    }

    /// A sum that the caller states is never rounded.
    pub fn amount(&self, text: &str) -> Result<Decimal> {
        let amount = Decimal::parse(text)?;
        if amount.0 % step(self.decimals) != 0 {
            bail!("{text} has more than the currency's {} decimals: round it", self.decimals);
        }
        Ok(amount)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        Decimal::parse(text).unwrap()
    }

    #[test]
    fn sums_that_floats_get_wrong_are_exact() {
        assert_eq!(number("0.1").plus(number("0.2")).unwrap(), number("0.3"));
        assert_eq!(number("1.005").times(number("1"), 2).unwrap().spell(2), "1.01");
        assert_eq!(number("-1.005").times(number("1"), 2).unwrap().spell(2), "-1.01");
        assert_eq!(number("1,234,567.89").percent(number("7.5"), 2).unwrap().spell(2), "92,592.59");
        assert_eq!(number("9999999999999.999999").spell(2), "9,999,999,999,999.999999");
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for text in ["", "-", "1,50", "0,500", "1.234,50", "12,34,567", "1e3", "$5", "1.", "1 000", "0.0000001"] {
            assert!(Decimal::parse(text).is_err(), "{text}");
        }
        assert!(Currency::parse("jpy").unwrap().amount("10.5").is_err());
    }

    #[test]
    fn the_largest_product_is_refused_without_overflow() {
        let largest = number("9999999999999.999999");
        assert!(largest.times(largest, 2).is_err() && largest.plus(largest).is_err());
    }
}
