//! Dates, written out so that no reader can swap the day and the month.

use wasm_skill_sdk::{Context, Result};

use crate::Language;

const MONTHS: &str = "January February March April May June July August September October November December";

/// Only a date that starts with its year is unambiguous.
pub fn spell(text: &str, language: Language) -> Result<String> {
    let (year, month, day) = parse(text).context(format_args!("{text:?} is not a date: write it like 2027-03-01"))?;
    Ok(match language {
        Language::En => format!("{day} {} {year}", MONTHS.split(' ').nth(month - 1).unwrap_or_default()),
        Language::Zh => format!("{year}年{month}月{day}日"),
    })
}

pub fn parse(text: &str) -> Option<(usize, usize, usize)> {
    let parts = text.trim_end_matches('日').split(['-', '/', '.', '年', '月']).map(|part| part.trim().parse().ok());
    let [year, month, day]: [usize; 3] = parts.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    let days = *[31, 28 + usize::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31].get(month.checked_sub(1)?)?;
    ((1000..=9999).contains(&year) && (1..=days).contains(&day)).then_some((year, month, day))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_and_unambiguous_dates_pass() {
        assert_eq!(spell("2028-02-29", Language::En).unwrap(), "29 February 2028");
        assert_eq!(spell("2027/03/01", Language::Zh).unwrap(), "2027年3月1日");
        for text in ["2027-02-29", "2027-13-01", "2027-00-01", "01/02/2027", "27-03-01", "2027-03", "soon"] {
            assert!(spell(text, Language::En).is_err(), "{text}");
        }
    }
}
