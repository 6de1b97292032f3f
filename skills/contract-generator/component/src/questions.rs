//! What each placeholder means, and so which fields a template asks for.

use std::collections::BTreeMap;

use wasm_skill_sdk::{Result, bail};

use crate::mapping::{Definition, Mapping, key};
use crate::{Kind, Language};

pub const ITEM_COLUMNS: [&str; 6] = ["number", "description", "quantity", "unit", "unit_price", "amount"];
/// The fields that are worked out when a template has items.
pub const SUMS: [&str; 3] = ["subtotal", "tax", "total"];
pub const CURRENCY: &str = "currency";
pub const TAX_RATE: &str = "tax_rate";
const ITEM_PREFIX: &str = "item.";
const WORDS_SUFFIX: &str = "_in_words";

/// What stands in a placeholder's place. A field goes by the key of its name.
pub enum Meaning {
    Field(String),
    InWords(String),
    /// An index into [`ITEM_COLUMNS`].
    Column(usize),
}

pub struct Questions {
    /// What the caller may give, in order of first use.
    pub fields: Vec<Definition>,
    pub needs_items: bool,
    pub language: Language,
    mapping: Mapping,
    meanings: BTreeMap<String, Meaning>,
}

pub fn is_item(placeholder: &str) -> bool {
    key(placeholder).starts_with(ITEM_PREFIX)
}

impl Questions {
    pub fn new<'a>(placeholders: impl Iterator<Item = &'a str>, mapping: Mapping, language: Language) -> Result<Self> {
        let define = |name: &str, kind| mapping.get(name).cloned().unwrap_or_else(|| Definition::unmapped(name, kind));
        let (mut meanings, mut used, mut needs_items) = (BTreeMap::new(), Vec::new(), false);
        for placeholder in placeholders {
            let name = key(placeholder);
            let meaning = if let Some(column) = name.strip_prefix(ITEM_PREFIX) {
                let Some(index) = ITEM_COLUMNS.iter().position(|known| *known == column) else {
                    bail!("the template has {{{{{placeholder}}}}}, but an item has only {}", ITEM_COLUMNS.join(", "));
                };
                needs_items = true;
                Meaning::Column(index)
            } else if let Some(amount) = name.strip_suffix(WORDS_SUFFIX) {
                let field = define(amount, Kind::Amount);
                if field.kind != Kind::Amount {
                    bail!("the template has {{{{{placeholder}}}}}: give {amount} the type amount in the mapping");
                }
                Meaning::InWords(key(&used.push_mut(field).name))
            } else {
                Meaning::Field(key(&used.push_mut(define(placeholder, Kind::Text)).name))
            };
            meanings.insert(placeholder.to_owned(), meaning);
        }

        if needs_items {
            if used.iter().any(|field| key(&field.name) == "tax") {
                used.push(define(TAX_RATE, Kind::Number));
            }
            used.retain(|field| !SUMS.contains(&&*key(&field.name)));
        }
        // The currency decides how many decimals an amount has.
        let has_amounts = needs_items || used.iter().any(|field| field.kind == Kind::Amount);
        if has_amounts {
            used.push(define(CURRENCY, Kind::Currency));
        }
        let (mut fields, mut positions) = (Vec::new(), BTreeMap::new());
        for mut field in used {
            // The sums depend on these two, so a mapping that gives them another type must not switch that off.
            match &*key(&field.name) {
                TAX_RATE if needs_items => field.kind = Kind::Number,
                CURRENCY if has_amounts => field.kind = Kind::Currency,
                _ => {}
            }
            let position = *positions.entry(key(&field.name)).or_insert(fields.len());
            if position == fields.len() {
                fields.push(field);
            } else if field.kind == Kind::Amount {
                // An unmapped field that is also written in words.
                fields[position] = field;
            }
        }
        Ok(Self { fields, needs_items, language, mapping, meanings })
    }

    /// `placeholder` is one of those that this was made from.
    pub fn meaning(&self, placeholder: &str) -> &Meaning {
        &self.meanings[placeholder]
    }

    /// The key of the field that a caller means by a name or a label.
    pub fn field_key(&self, name: &str) -> String {
        key(self.mapping.get(name).map_or(name, |field| &field.name))
    }
}
