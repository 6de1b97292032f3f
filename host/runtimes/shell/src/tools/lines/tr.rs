//! `tr`. It works on bytes, as GNU's does.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait, text};

use super::Input;
use crate::tools::{Stop, Tool};

type Class = (&'static str, fn(&u8) -> bool);

const CLASSES: [Class; 12] = [
    ("alnum", u8::is_ascii_alphanumeric),
    ("alpha", u8::is_ascii_alphabetic),
    ("blank", |byte| matches!(byte, b' ' | b'\t')),
    ("cntrl", u8::is_ascii_control),
    ("digit", u8::is_ascii_digit),
    ("graph", u8::is_ascii_graphic),
    ("lower", u8::is_ascii_lowercase),
    ("print", |byte| matches!(byte, b' '..=b'~')),
    ("punct", u8::is_ascii_punctuation),
    ("space", |byte| matches!(byte, b' ' | 9..=13)),
    ("upper", u8::is_ascii_uppercase),
    ("xdigit", u8::is_ascii_hexdigit),
];

/// Replaces, deletes or squeezes bytes.
#[derive(Parser)]
#[command(name = "tr", args_override_self = true)]
pub struct Tr {
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    sets: Vec<String>,
    #[arg(short, long, short_alias = 'C')]
    complement: bool,
    #[arg(short, long)]
    delete: bool,
    #[arg(short, long)]
    squeeze_repeats: bool,
    #[arg(short, long = "truncate-set1")]
    truncate: bool,
}

#[async_trait]
impl Tool for Tr {
    const USAGE_STATUS: i32 = 1;

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let wanted = if self.delete == self.squeeze_repeats { 2..=2 } else { 1..=2 - usize::from(self.delete) };
        if !wanted.contains(&self.sets.len()) {
            return Err(Stop(1, format!("give {} of bytes", if *wanted.end() == 1 { "one set" } else { "two sets" })));
        }
        let mut first = expand(&self.sets[0], 0)?;
        if self.complement {
            first = (0..=u8::MAX).filter(|byte| !first.contains(byte)).collect();
        }
        let second = self.sets.get(1).map(|set| expand(set, first.len())).transpose()?;

        let mut becomes: [Option<u8>; 256] = std::array::from_fn(|byte| Some(byte as u8));
        for (at, from) in first.iter().enumerate() {
            becomes[usize::from(*from)] = match &second {
                _ if self.delete => None,
                Some(to) if at < to.len() || !self.truncate => {
                    Some(*to.get(at).or(to.last()).ok_or_else(|| Stop(1, "the second set is empty".into()))?)
                }
                _ => continue,
            };
        }
        let squeezed = second.as_ref().unwrap_or(&first);
        let squeezes: [bool; 256] =
            std::array::from_fn(|byte| self.squeeze_repeats && squeezed.contains(&(byte as u8)));

        let (input, mut last) = (Input::open(ctx, "-")?, None);
        while let Some(mut piece) = input.next().await? {
            piece.retain_mut(|byte| {
                let Some(new) = becomes[usize::from(*byte)] else { return false };
                *byte = new;
                last.replace(new) != Some(new) || !squeezes[usize::from(new)]
            });
            ctx.stdout.write_all(&piece).await?;
        }
        Ok(0)
    }
}

/// The bytes of a set, in order. `[x*]` fills it up to `length`.
fn expand(set: &str, length: usize) -> Result<Vec<u8>, Stop> {
    let (written, mut bytes, mut filler) = (text::encode(set), Vec::new(), None);
    let mut rest = &written[..];
    while let Some((byte, after)) = take(rest) {
        let class =
            CLASSES.iter().find_map(|(name, has)| Some((rest.strip_prefix(format!("[:{name}:]").as_bytes())?, has)));
        rest = if let Some((after, has)) = class {
            bytes.extend((0..=u8::MAX).filter(has));
            after
        } else if let [b'[', b'=', only, b'=', b']', after @ ..] = rest {
            bytes.push(*only);
            after
        } else if let Some((repeated, count, after)) = repetition(rest) {
            filler = filler.or((count == 0).then_some((bytes.len(), repeated)));
            bytes.extend(std::iter::repeat_n(repeated, count.min(1 << 16)));
            after
        } else if let Some((end, after)) = after.strip_prefix(b"-").and_then(take) {
            if end < byte {
                return Err(Stop(1, format!("a range in '{set}' runs backwards")));
            }
            bytes.extend(byte..=end);
            after
        } else {
            bytes.push(byte);
            after
        };
    }
    if let Some((at, byte)) = filler {
        bytes.splice(at..at, std::iter::repeat_n(byte, length.saturating_sub(bytes.len())));
    }
    Ok(bytes)
}

/// `[x*3]` or `[x*]`, and what follows.
fn repetition(set: &[u8]) -> Option<(u8, usize, &[u8])> {
    let (byte, rest) = take(set.strip_prefix(b"[")?)?;
    let rest = rest.strip_prefix(b"*")?;
    let (digits, rest) = rest.split_at(rest.iter().position(|it| *it == b']')?);
    let count = if digits.is_empty() { 0 } else { str::from_utf8(digits).ok()?.parse().ok()? };
    Some((byte, count, &rest[1..]))
}

/// One byte, which may be escaped, and what follows.
fn take(set: &[u8]) -> Option<(u8, &[u8])> {
    match set {
        [b'\\', rest @ ..] if matches!(rest, [b'0'..=b'7', ..]) => {
            let most = if rest[0] < b'4' { 3 } else { 2 };
            let (digits, rest) =
                rest.split_at(rest.iter().take(most).take_while(|it| matches!(it, b'0'..=b'7')).count());
            Some((digits.iter().fold(0, |sum, digit| sum * 8 + (digit - b'0')), rest))
        }
        [b'\\', letter, rest @ ..] => {
            Some((b"abtnvfr".iter().position(|it| it == letter).map_or(*letter, |at| 7 + at as u8), rest))
        }
        _ => set.split_first().map(|(byte, rest)| (*byte, rest)),
    }
}
