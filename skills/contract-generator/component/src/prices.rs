//! The table of items, and its sums.

use wasm_skill_sdk::{Context, Result, bail};

use crate::Item;
use crate::decimal::Decimal;
use crate::questions::{ITEM_COLUMNS, SUMS};
use crate::values::clean;

const MAX_ITEMS: usize = 1000;

type Row = [String; ITEM_COLUMNS.len()];

#[derive(Default)]
pub struct Prices {
    pub rows: Vec<Row>,
    pub sums: [Decimal; SUMS.len()],
}

impl Prices {
    /// Each line is rounded to `decimals`, and the tax once, so that the printed figures add up.
    pub fn work_out(items: &[Item], tax_rate: Decimal, decimals: u32, wrong: &mut Vec<String>) -> Self {
        if items.len() > MAX_ITEMS {
            wrong.push(format!("items: there are more than {MAX_ITEMS}; list them in an annex"));
            return Self::default();
        }
        let (rows, amounts): (_, Vec<_>) =
            items.iter().enumerate().filter_map(|(index, item)| row(index, item, decimals, wrong)).unzip();
        let sums = sums(&amounts, tax_rate, decimals).map_err(|why| wrong.push(format!("items: {why}")));
        Self { rows, sums: sums.unwrap_or_default() }
    }
}

fn row(index: usize, item: &Item, decimals: u32, wrong: &mut Vec<String>) -> Option<(Row, Decimal)> {
    let mut note = |name: &str, why| wrong.push(format!("items[{index}].{name}: {why}"));
    let description = description(&item.description).map_err(|why| note("description", why));
    let unit = clean(item.unit.as_deref().unwrap_or("")).map_err(|why| note("unit", why));
    let quantity = Decimal::parse(&item.quantity).map_err(|why| note("quantity", why));
    let price = Decimal::parse(&item.unit_price).map_err(|why| note("unit-price", why));
    let (quantity, price) = (quantity.ok()?, price.ok()?);
    let amount = quantity.times(price, decimals).map_err(|why| note("quantity", why)).ok()?;
    let number = (index + 1).to_string();
    Some((
        [number, description.ok()?, quantity.spell(0), unit.ok()?, price.spell(decimals), amount.spell(decimals)],
        amount,
    ))
}

fn description(text: &str) -> Result<String> {
    Some(clean(text)?).filter(|text| !text.is_empty()).context("it is empty")
}

fn sums(amounts: &[Decimal], tax_rate: Decimal, decimals: u32) -> Result<[Decimal; 3]> {
    if tax_rate < Decimal::default() {
        bail!("the tax rate is negative: give 0 for no tax");
    }
    let subtotal = amounts.iter().try_fold(Decimal::default(), |sum, amount| sum.plus(*amount))?;
    let tax = subtotal.percent(tax_rate, decimals)?;
    let total = subtotal.plus(tax)?;
    if total < Decimal::default() {
        bail!("the total is negative: make the discount smaller");
    }
    Ok([subtotal, tax, total])
}
