//! Reads a line of `bc` and evaluates it on the way.

use std::collections::HashMap;

use bigdecimal::{BigDecimal, ToPrimitive, Zero};

use super::number::{self, Computed};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"], &["^"]];
const SYNTAX_ERROR: &str = "syntax error";

pub struct Machine {
    pub output: String,
    variables: HashMap<String, BigDecimal>,
    /// The unread part of the line.
    rest: String,
    /// False in a branch that is not taken, which is only read.
    live: bool,
}

impl Machine {
    pub fn new(scale: u8) -> Self {
        let variables = HashMap::from([("scale".into(), scale.into())]);
        Self { output: String::new(), variables, rest: String::new(), live: true }
    }

    pub fn run(&mut self, line: &str) -> Result<(), &'static str> {
        (self.rest, self.live) = (line.split('#').next().unwrap_or_default().trim().into(), true);
        self.statements()?;
        if self.rest.is_empty() { Ok(()) } else { Err(SYNTAX_ERROR) }
    }

    fn statements(&mut self) -> Result<(), &'static str> {
        loop {
            if !self.rest.is_empty() && !self.rest.starts_with([';', '}']) {
                self.statement()?;
            }
            if !self.eat(";") {
                return Ok(());
            }
        }
    }

    fn statement(&mut self) -> Result<(), &'static str> {
        if self.eat("{") {
            self.statements()?;
            return self.expect("}");
        }
        let start = self.rest.clone();
        let name = self.take(is_name);
        let update = ["", "+", "-", "*", "/"].into_iter().find(|sign| self.rest.starts_with(&format!("{sign}=")));
        match (name.as_str(), update.filter(|_| !name.is_empty() && !self.rest.starts_with("=="))) {
            ("ibase" | "obase", _) => return Err("only base 10 is supported; use printf"),
            ("quit", _) => {}
            ("if", _) => {
                let (live, holds) = (self.live, !self.operand()?.is_zero());
                self.live = live && holds;
                self.statement()?;
                self.live = live && !holds;
                if self.eat("else") {
                    self.statement()?;
                }
                self.live = live;
            }
            (_, Some(sign)) => {
                self.expect(&format!("{sign}="))?;
                let mut value = self.expression(0)?;
                if !sign.is_empty() {
                    value = self.apply(sign, &self.variable(&name), &value)?;
                }
                if self.live {
                    self.variables.insert(name, value);
                }
            }
            ("print", _) => loop {
                if self.eat("\"") {
                    let (text, rest) = self.rest.split_once('"').ok_or(SYNTAX_ERROR)?;
                    let text = text.replace("\\n", "\n");
                    self.rest = rest.trim_start().into();
                    self.print(&text);
                } else {
                    let value = self.expression(0)?;
                    self.print(&number::show(&value));
                }
                if !self.eat(",") {
                    break;
                }
            },
            _ => {
                self.rest = start;
                let value = self.expression(0)?;
                self.print(&(number::show(&value) + "\n"));
            }
        }
        Ok(())
    }

    fn print(&mut self, text: &str) {
        if self.live {
            self.output += text;
        }
    }

    fn expression(&mut self, level: usize) -> Computed {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.expression(if *operator == "^" { level } else { level + 1 })?;
            left = self.apply(operator, &left, &right)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Computed {
        if self.eat("-") {
            return Ok(-self.operand()?);
        } else if self.eat("!") {
            return Ok(number::truth(self.expression(2)?.is_zero()));
        } else if self.eat("(") {
            let value = self.expression(0)?;
            return self.expect(")").map(|()| value);
        } else if !self.rest.starts_with(|it: char| it.is_ascii_lowercase()) {
            return self.take(|it| it.is_ascii_digit() || it == '.').parse().map_err(|_| SYNTAX_ERROR);
        }
        let name = self.take(is_name);
        if !self.rest.starts_with('(') {
            return Ok(self.variable(&name));
        }
        let argument = self.operand()?;
        if self.live { number::call(&name, &argument, self.scale()) } else { Ok(argument) }
    }

    fn apply(&self, operator: &str, a: &BigDecimal, b: &BigDecimal) -> Computed {
        if self.live { number::apply(operator, a, b, self.scale()) } else { Ok(BigDecimal::zero()) }
    }

    fn variable(&self, name: &str) -> BigDecimal {
        self.variables.get(name).cloned().unwrap_or_default()
    }

    fn scale(&self) -> i64 {
        self.variable("scale").to_u32().unwrap_or(0).into()
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> String {
        let word: String = self.rest.chars().take_while(|it| belongs(*it)).collect();
        self.eat(&word);
        word
    }

    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest.trim_start().into();
        true
    }

    fn expect(&mut self, token: &str) -> Result<(), &'static str> {
        if self.eat(token) { Ok(()) } else { Err(SYNTAX_ERROR) }
    }
}

fn is_name(letter: char) -> bool {
    letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_'
}
