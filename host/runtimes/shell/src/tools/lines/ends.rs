//! `head` and `tail`.

use std::collections::VecDeque;
use std::time::Duration;

use bashkit::clap::{self, Args, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Input, line_end, operands};
use crate::executor::sleep;
use crate::tools::{Failures, Stop, Tool};

/// Up to this many lines are read one by one, which leaves the rest of a shared input for the next command.
const FEW_LINES: u64 = 1000;
const FOLLOW_PAUSE: Duration = Duration::from_millis(100);

#[derive(Args)]
struct Portion {
    files: Vec<String>,
    #[arg(short = 'n', long, default_value = "10", allow_hyphen_values = true, value_parser = count)]
    lines: Count,
    #[arg(short = 'c', long, allow_hyphen_values = true, value_parser = count, overrides_with = "lines")]
    bytes: Option<Count>,
    #[arg(short, long, alias = "silent", overrides_with = "verbose")]
    quiet: bool,
    #[arg(short, long)]
    verbose: bool,
    #[arg(short, long)]
    zero_terminated: bool,
}

/// A number, and the sign that it was given with.
#[derive(Clone, Copy)]
struct Count(u64, Option<char>);

fn count(text: &str) -> Result<Count, String> {
    let text = text.trim_start();
    let unsigned = text.trim_start_matches(['+', '-']);
    let (digits, unit) = unsigned.split_at(unsigned.find(|c: char| !c.is_ascii_digit()).unwrap_or(unsigned.len()));
    let (letter, base) = unit.split_at_checked(1).unwrap_or_default();
    let power = "KMGT".find(&letter.to_uppercase()).map(|at| at as u32 + 1);
    let factor = match (letter, base) {
        ("", _) => unit.is_empty().then_some(1),
        ("b", "") => Some(512),
        (_, "" | "iB") => power.map(|power| 1024u64.pow(power)),
        (_, "B") => power.map(|power| 1000u64.pow(power)),
        _ => None,
    };
    let number = digits.parse::<u64>().ok().zip(factor).map(|(number, factor)| number.saturating_mul(factor));
    Ok(Count(number.ok_or("it is no number")?, text.chars().next().filter(|sign| "+-".contains(*sign))))
}

/// `-5` means `-n 5`, unless it is an option's value.
fn respell(args: &[String]) -> Vec<String> {
    let respell = |(at, arg): (usize, &String)| {
        let is_value = at > 0 && args[at - 1].starts_with('-') && args[at - 1].ends_with(['n', 'c', 's']);
        let is_number = arg.len() > 1 && arg.bytes().skip(1).all(|byte| byte.is_ascii_digit());
        match arg.chars().next() {
            Some('-') if is_number && !is_value => format!("--lines={}", &arg[1..]),
            Some('+') if is_number && at == 0 => format!("--lines={arg}"),
            _ => arg.clone(),
        }
    };
    args.iter().enumerate().map(respell).collect()
}

impl Portion {
    fn count(&self) -> Count {
        self.bytes.unwrap_or(self.lines)
    }

    /// What ends a unit, unless each byte is one.
    fn end(&self) -> Option<u8> {
        self.bytes.is_none().then(|| line_end(self.zero_terminated))
    }

    fn units(&self, bytes: &[u8]) -> u64 {
        let lines =
            |end| memchr::memchr_iter(end, bytes).count() + usize::from(bytes.last().is_some_and(|it| *it != end));
        self.end().map_or(bytes.len(), lines) as u64
    }

    /// The length of the first `count` units.
    fn length(&self, bytes: &[u8], count: u64) -> usize {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        let lines = |end| memchr::memchr_iter(end, bytes).nth(count - 1).map_or(bytes.len(), |at| at + 1);
        self.end().filter(|_| count > 0).map_or(count.min(bytes.len()), lines)
    }

    async fn next(&self, input: &mut Input<'_>) -> Result<Option<Vec<u8>>, Stop> {
        if let Some(end) = self.end() { input.lines(end).await } else { input.next().await }
    }

    /// Opens each operand in turn under its heading.
    async fn open<'a>(&self, ctx: &CommandContext<'_>, name: &'a str, is_first: bool) -> Result<Input<'a>, Stop> {
        let input = Input::open(ctx, name)?;
        if self.verbose || self.files.len() > 1 && !self.quiet {
            let (gap, name) = (if is_first { "" } else { "\n" }, if name == "-" { "standard input" } else { name });
            ctx.stdout.write_all(format!("{gap}==> {name} <==\n").as_bytes()).await?;
        }
        Ok(input)
    }

    /// Gives the input's last units, and prints those before them if asked to.
    async fn last(&self, ctx: &CommandContext<'_>, input: &mut Input<'_>, prints: bool) -> Result<Vec<u8>, Stop> {
        let (mut kept, mut total, wanted) = (VecDeque::new(), 0, self.count().0);
        while let Some(piece) = self.next(input).await? {
            let units = self.units(&piece);
            total += units;
            kept.push_back((piece, units));
            while let Some((piece, units)) = kept.pop_front_if(|(_, units)| total - *units >= wanted) {
                total -= units;
                ctx.stdout.write_all(if prints { &piece } else { &[] }).await?;
            }
        }
        let mut rest = Vec::from_iter(kept.into_iter().flat_map(|(piece, _)| piece));
        let last = rest.split_off(self.length(&rest, total.saturating_sub(wanted)));
        ctx.stdout.write_all(if prints { &rest } else { &[] }).await?;
        Ok(last)
    }
}

/// Prints the start of each file.
#[derive(Parser)]
#[command(name = "head", args_override_self = true)]
pub struct Head {
    #[command(flatten)]
    portion: Portion,
}

#[async_trait]
impl Tool for Head {
    const USAGE_STATUS: i32 = 1;

    fn respell(args: &[String]) -> Vec<String> {
        respell(args)
    }

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (portion, mut failures, mut is_first) = (&self.portion, Failures::default(), true);
        for name in operands(&portion.files) {
            let Some(mut input) = failures.note(ctx, portion.open(ctx, name, is_first).await).await? else { continue };
            is_first = false;
            let Count(mut left, sign) = portion.count();
            if sign == Some('-') {
                portion.last(ctx, &mut input, true).await?;
                continue;
            }
            while left > 0 {
                let most = if portion.bytes.is_some() { left } else { u64::MAX };
                let bytes = input.read(most, portion.end().filter(|_| left <= FEW_LINES && name == "-")).await?;
                let wanted = &bytes[..portion.length(&bytes, left)];
                ctx.stdout.write_all(wanted).await?;
                let is_cut_short = portion.end().is_some_and(|end| wanted.last().is_some_and(|last| *last != end));
                left = if bytes.is_empty() { 0 } else { left - (portion.units(wanted) - u64::from(is_cut_short)) };
            }
        }
        Ok(failures.status)
    }
}

/// Prints the end of each file.
#[derive(Parser)]
#[command(name = "tail", args_override_self = true)]
pub struct Tail {
    #[command(flatten)]
    portion: Portion,
    /// Go on printing what is added to one file.
    #[arg(short, short_alias = 'F', long)]
    follow: bool,
}

#[async_trait]
impl Tool for Tail {
    const USAGE_STATUS: i32 = 1;

    fn respell(args: &[String]) -> Vec<String> {
        respell(args)
    }

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (portion, mut failures, mut is_first) = (&self.portion, Failures::default(), true);
        if self.follow && portion.files.len() > 1 {
            return Err(Stop(1, "the sandbox follows one file at a time".into()));
        }
        for name in operands(&portion.files) {
            let Some(mut input) = failures.note(ctx, portion.open(ctx, name, is_first).await).await? else { continue };
            is_first = false;
            if let Count(first, Some('+')) = portion.count() {
                let mut skipped = first.saturating_sub(1);
                while let Some(piece) = portion.next(&mut input).await? {
                    ctx.stdout.write_all(&piece[portion.length(&piece, skipped)..]).await?;
                    skipped = skipped.saturating_sub(portion.units(&piece));
                }
            } else {
                ctx.stdout.write_all(&portion.last(ctx, &mut input, false).await?).await?;
            }
            if !self.follow || name == "-" {
                continue;
            }
            loop {
                match input.next().await? {
                    Some(added) => ctx.stdout.write_all(&added).await?,
                    None => sleep(FOLLOW_PAUSE).await,
                }
            }
        }
        Ok(failures.status)
    }
}
