//! Checks all that the caller gave, and words it for the contract.

use std::collections::BTreeMap;

use wasm_skill_sdk::{Result, bail, files};

use crate::decimal::{Currency, Decimal};
use crate::mapping::{Definition, key};
use crate::media::Image;
use crate::prices::Prices;
use crate::questions::{CURRENCY, Meaning, Questions, SUMS, TAX_RATE};
use crate::{Entry, Item, Kind, Language, date, words};

const MAX_TEXT_BYTES: usize = 100_000;
/// The bundled pictures, and what each is.
const SAMPLES: [(&str, &str); 2] = [("logo", "a sample"), ("seal", "a preview")];
/// In each pair, the second date is rarely before the first.
const DATE_ORDER: [(&str, &str); 2] = [("start_date", "end_date"), ("date", "delivery_date")];

pub enum Content<'a> {
    Text(&'a str),
    Image(&'a Image),
}

/// Fields go by the keys of their names.
#[derive(Default)]
pub struct Values {
    texts: BTreeMap<String, String>,
    words: BTreeMap<String, String>,
    numbers: BTreeMap<String, Decimal>,
    images: BTreeMap<String, Image>,
    prices: Prices,
    currency: Currency,
    dates: BTreeMap<String, (usize, usize, usize)>,
    doubts: Vec<String>,
}

impl Values {
    /// Fails with every problem at once, so that the user is asked only once.
    pub fn check(questions: &Questions, entries: &[Entry], items: &[Item]) -> Result<Self> {
        let (mut missing, mut wrong) = (Vec::new(), Vec::new());
        let mut given = BTreeMap::new();
        for entry in entries.iter().filter(|entry| !entry.value.trim().is_empty()) {
            if given.insert(questions.field_key(&entry.name), entry).is_some() {
                wrong.push(format!("{}: it is given twice", entry.name));
            }
        }

        let mut values = Self::default();
        let mut fields: Vec<_> = questions.fields.iter().collect();
        fields.sort_by_key(|field| field.kind != Kind::Currency);
        for definition in fields {
            let field = definition.describe(questions.language);
            let value = given.remove(&key(&field.name)).map(|entry| &entry.value);
            match value.or(field.default.as_ref()) {
                None => missing.push(format!("{} ({})", field.name, field.label)),
                Some(text) => {
                    if let Err(why) = values.add(definition, text, value.is_none(), questions.language) {
                        wrong.push(format!("{}: {why}", field.name));
                    }
                }
            }
        }
        wrong.extend(given.iter().map(|(key, entry)| match questions.needs_items && SUMS.contains(&&**key) {
            true => format!("{}: it is worked out from the items, so leave it out", entry.name),
            false => format!("{}: the template has no such field", entry.name),
        }));

        match (questions.needs_items, items.is_empty()) {
            (true, true) => missing.push("items (at least one line of goods or services)".into()),
            (true, false) => values.add_items(items, questions.language, &mut wrong),
            (false, false) => wrong.push("items: the template has no row with {{item.description}} or the like".into()),
            (false, true) => {}
        }
        if missing.is_empty() && wrong.is_empty() {
            return Ok(values);
        }
        let lists = [("Missing", missing), ("Wrong", wrong)].into_iter().filter(|(_, list)| !list.is_empty());
        let lists: Vec<_> = lists.map(|(heading, list)| format!("{heading}:\n- {}", list.join("\n- "))).collect();
        bail!("nothing was written.\n{}", lists.join("\n"))
    }

    pub fn content(&self, meaning: &Meaning, item: Option<usize>) -> Content<'_> {
        let text = match meaning {
            Meaning::Field(key) => match self.images.get(key) {
                Some(image) => return Content::Image(image),
                None => self.texts.get(key),
            },
            Meaning::InWords(key) => self.words.get(key),
            Meaning::Column(column) => item.map(|item| &self.prices.rows[item][*column]),
        };
        Content::Text(text.map_or("", String::as_str))
    }

    pub fn item_count(&self) -> usize {
        self.prices.rows.len()
    }

    pub fn total(&self) -> Option<String> {
        (self.item_count() > 0).then(|| format!("{} {}", self.currency.code, self.texts["total"]))
    }

    pub fn warnings(&self) -> Vec<String> {
        let date = |name| self.dates.get(&key(name));
        let reversed =
            DATE_ORDER.iter().filter(|(first, second)| date(first).zip(date(second)).is_some_and(|(a, b)| b < a));
        reversed
            .map(|(first, second)| format!("{second} is before {first}: check both"))
            .chain(self.doubts.clone())
            .collect()
    }

    fn add(&mut self, field: &Definition, value: &str, is_default: bool, language: Language) -> Result<()> {
        let (key, value) = (key(&field.name), clean(value)?);
        let text = match field.kind {
            _ if value.is_empty() => value,
            Kind::Text => value,
            Kind::Date => {
                self.dates.extend(date::parse(&value).map(|date| (key.clone(), date)));
                date::spell(&value, language)?
            }
            Kind::Number => {
                let number =
                    Decimal::parse(if key == TAX_RATE { value.trim_end_matches(['%', '％']) } else { &value })?;
                if key == TAX_RATE && !(Decimal::default()..=Decimal::parse("100")?).contains(&number) {
                    bail!("give a percentage from 0 to 100");
                }
                self.numbers.insert(key.clone(), number);
                number.spell(0)
            }
            Kind::Amount => {
                let amount = self.currency.amount(&value)?;
                self.add_amount(&key, amount, language);
                return Ok(());
            }
            Kind::Currency => {
                let currency = Currency::parse(&value)?;
                if key == CURRENCY {
                    self.currency = currency.clone();
                }
                currency.code
            }
            Kind::Image if value.eq_ignore_ascii_case("none") => String::new(),
            Kind::Image => {
                let is_own = is_default && field.is_bundled;
                if let Some((_, what)) = SAMPLES.iter().find(|(name, _)| is_own && key == *name) {
                    self.doubts
                        .push(format!("the {key} is {what}: before signing, set `{key}` to a real one or to none"));
                }
                let path = if is_own { files::skill_dir()?.join(value) } else { value.into() };
                self.images.insert(key.clone(), Image::read(&key, &path)?);
                String::new()
            }
        };
        self.texts.insert(key, text);
        Ok(())
    }

    fn add_amount(&mut self, key: &str, amount: Decimal, language: Language) {
        self.texts.insert(key.into(), amount.spell(self.currency.decimals));
        let words = words::spell(amount, self.currency.decimals, language);
        self.words.insert(key.into(), words::currency(&self.currency.code, language) + &words);
    }

    fn add_items(&mut self, items: &[Item], language: Language, wrong: &mut Vec<String>) {
        let tax_rate = self.numbers.get(TAX_RATE).copied().unwrap_or_default();
        self.prices = Prices::work_out(items, tax_rate, self.currency.decimals, wrong);
        for (key, amount) in SUMS.into_iter().zip(self.prices.sums) {
            self.add_amount(key, amount, language);
        }
    }
}

/// Trimmed, with one kind of line end, and free of what XML cannot hold.
pub fn clean(text: &str) -> Result<String> {
    if text.len() > MAX_TEXT_BYTES {
        bail!("it is longer than {MAX_TEXT_BYTES} bytes: put the text in the template instead");
    }
    let text = text.trim().replace("\r\n", "\n").replace('\r', "\n");
    match text.chars().find(|&c| (c.is_control() && !"\n\t".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}')) {
        Some(character) => bail!("it holds the control character U+{:04X}: remove it", u32::from(character)),
        None => Ok(text),
    }
}
