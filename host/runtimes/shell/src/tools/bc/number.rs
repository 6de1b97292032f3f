//! Arithmetic with the rules of `bc`: each number has a count of decimals, and results are cut off, not rounded.

use bigdecimal::{BigDecimal, FromPrimitive, RoundingMode, ToPrimitive, Zero};

pub type Computed = Result<BigDecimal, &'static str>;

pub fn show(number: &BigDecimal) -> String {
    let text = if number.is_zero() { "0".into() } else { number.to_plain_string() };
    if text.starts_with("0.") || text.starts_with("-0.") { text.replacen('0', "", 1) } else { text }
}

pub fn truth(holds: bool) -> BigDecimal {
    u8::from(holds).into()
}

pub fn apply(operator: &str, a: &BigDecimal, b: &BigDecimal, scale: i64) -> Computed {
    let (a_scale, b_scale) = (a.fractional_digit_count(), b.fractional_digit_count());
    Ok(match operator {
        "+" => cut(&(a + b), a_scale.max(b_scale)),
        "-" => cut(&(a - b), a_scale.max(b_scale)),
        "*" => cut(&(a * b), (a_scale + b_scale).min(scale.max(a_scale).max(b_scale))),
        "/" => divide(a, b, scale)?,
        "%" => cut(&(a - divide(a, b, scale)? * b), a_scale.max(scale + b_scale)),
        "^" => {
            let exponent = b.to_i32().ok_or("the exponent is too large")?;
            let (digits, exact_scale) = (a.as_bigint_and_exponent().0, a_scale * i64::from(exponent.unsigned_abs()));
            let power = BigDecimal::new(digits.pow(exponent.unsigned_abs()), exact_scale);
            if exponent < 0 {
                divide(&1.into(), &power, scale)?
            } else {
                cut(&power, exact_scale.min(scale.max(a_scale)))
            }
        }
        "<" => truth(a < b),
        "<=" => truth(a <= b),
        ">" => truth(a > b),
        ">=" => truth(a >= b),
        "==" => truth(a == b),
        "!=" => truth(a != b),
        "&&" => truth(!a.is_zero() && !b.is_zero()),
        _ => truth(!a.is_zero() || !b.is_zero()),
    })
}

/// The functions of `-l` are computed in floating point, so only their first 15 digits are right.
pub fn call(function: &str, x: &BigDecimal, scale: i64) -> Computed {
    let approximate: fn(f64) -> f64 = match function {
        "sqrt" if *x < BigDecimal::zero() => return Err("square root of a negative number"),
        "sqrt" => {
            let scale = scale.max(x.fractional_digit_count());
            return Ok(BigDecimal::new(cut(x, 2 * scale).as_bigint_and_exponent().0.sqrt(), scale));
        }
        "scale" => return Ok(x.fractional_digit_count().into()),
        "length" => return Ok(x.digits().into()),
        "s" => f64::sin,
        "c" => f64::cos,
        "a" => f64::atan,
        "l" => f64::ln,
        "e" => f64::exp,
        _ => return Err("no such function (loops and `define` are not supported)"),
    };
    let result = x.to_f64().map(approximate).and_then(BigDecimal::from_f64);
    Ok(cut(&result.ok_or("the result is out of range")?, scale))
}

fn cut(number: &BigDecimal, scale: i64) -> BigDecimal {
    number.with_scale_round(scale, RoundingMode::Down)
}

fn divide(a: &BigDecimal, b: &BigDecimal, scale: i64) -> Computed {
    if b.is_zero() {
        return Err("divide by zero");
    }
    let (divisor, b_scale) = b.as_bigint_and_exponent();
    Ok(BigDecimal::new(cut(a, scale + b_scale).as_bigint_and_exponent().0 / divisor, scale))
}
