//! Amounts in words, which make a figure hard to alter.

use crate::Language;
use crate::decimal::Decimal;

pub fn spell(amount: Decimal, decimals: u32, language: Language) -> String {
    let (is_negative, whole, fraction) = amount.parts(decimals);
    let (minus, words) = match language {
        Language::En if fraction == 0 => ("minus ", format!("{} only", english(whole))),
        Language::En => {
            let width = decimals as usize;
            ("minus ", format!("{} and {fraction:0width$}/{}", english(whole), 10_u32.pow(decimals)))
        }
        Language::Zh => ("负", chinese_money(whole, amount.parts(3).2)),
    };
    if is_negative { format!("{minus}{words}") } else { words }
}

/// What goes before the words. Without it, 元 would mean renminbi.
pub fn currency(code: &str, language: Language) -> String {
    const CHINESE: [(&str, &str); 6] =
        [("CNY", "人民币"), ("EUR", "欧元"), ("GBP", "英镑"), ("HKD", "港币"), ("JPY", "日元"), ("USD", "美元")];
    match CHINESE.iter().find(|(known, _)| *known == code && language == Language::Zh) {
        Some((_, name)) => (*name).into(),
        None if code.is_empty() => String::new(),
        None => format!("{code} "),
    }
}

fn english(number: u64) -> String {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
                         fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "zero ten twenty thirty forty fifty sixty seventy eighty ninety";
    const SCALES: [(u32, &str); 5] =
        [(12, "trillion"), (9, "billion"), (6, "million"), (3, "thousand"), (2, "hundred")];
    let word = |list: &'static str, index: u64| list.split(' ').nth(index as usize).unwrap_or_default();
    let scale = SCALES.iter().map(|&(zeros, name)| (10_u64.pow(zeros), name)).find(|&(size, _)| number >= size);
    let (start, separator, rest) = match scale {
        Some((size, name)) => (format!("{} {name}", english(number / size)), ' ', number % size),
        None if number >= 20 => (word(TENS, number / 10).into(), '-', number % 10),
        None => (word(SMALL, number).into(), ' ', 0),
    };
    if rest == 0 { start } else { format!("{start}{separator}{}", english(rest)) }
}

const CAPITALS: [char; 10] = ['零', '壹', '贰', '叁', '肆', '伍', '陆', '柒', '捌', '玖'];

fn chinese_money(whole: u64, thousandths: u64) -> String {
    if thousandths == 0 {
        return chinese(whole) + "元整";
    }
    let mut words = if whole == 0 { String::new() } else { chinese(whole) + "元" };
    let mut skipped = false;
    for (digit, unit) in [(thousandths / 100, '角'), (thousandths / 10 % 10, '分'), (thousandths % 10, '厘')] {
        if digit > 0 {
            words.extend((skipped && !words.is_empty()).then_some('零'));
            words.extend([CAPITALS[digit as usize], unit]);
        }
        skipped = digit == 0;
    }
    words
}

fn chinese(number: u64) -> String {
    const SCALES: [(u64, char); 5] = [(100_000_000, '亿'), (10_000, '万'), (1000, '仟'), (100, '佰'), (10, '拾')];
    let Some(&(size, unit)) = SCALES.iter().find(|(size, _)| number >= *size) else {
        return CAPITALS[number as usize].into();
    };
    let start = format!("{}{unit}", chinese(number / size));
    match number % size {
        0 => start,
        // One 零 stands for any run of zeros.
        rest if rest < size / 10 => format!("{start}零{}", chinese(rest)),
        rest => start + &chinese(rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(language: Language, cases: &[(&str, &str)]) {
        for (figure, words) in cases {
            assert_eq!(spell(Decimal::parse(figure).unwrap(), 2, language), *words);
        }
    }

    #[test]
    fn english_amounts() {
        let cases = [
            ("0.05", "zero and 05/100"),
            ("1015", "one thousand fifteen only"),
            ("2000340071.50", "two billion three hundred forty thousand seventy-one and 50/100"),
        ];
        check(Language::En, &cases);
    }

    #[test]
    fn chinese_amounts() {
        let cases = [
            ("0", "零元整"),
            ("0.05", "伍分"),
            ("10", "壹拾元整"),
            ("6007.14", "陆仟零柒元壹角肆分"),
            ("16409.02", "壹万陆仟肆佰零玖元零贰分"),
            ("100000300", "壹亿零叁佰元整"),
            ("1200000000000", "壹万贰仟亿元整"),
        ];
        check(Language::Zh, &cases);
    }
}
