//! `fold`. It streams, for `tr -dc a-z < /dev/urandom | fold -w 8 | head -n 1`.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Input, operands};
use crate::tools::{Failures, Stop, Tool};

/// Breaks long lines. It counts bytes, as GNU's does.
#[derive(Parser)]
#[command(name = "fold", args_override_self = true)]
pub struct Fold {
    files: Vec<String>,
    #[arg(short, long, default_value = "80")]
    width: std::num::NonZero<usize>,
    #[arg(short, long)]
    spaces: bool,
    #[arg(short, long)]
    bytes: bool,
}

#[async_trait]
impl Tool for Fold {
    const USAGE_STATUS: i32 = 1;

    /// `-8` is `-w8`.
    fn respell(args: &[String]) -> Vec<String> {
        let is_width = |arg: &str| arg.strip_prefix('-').is_some_and(|digits| digits.parse::<usize>().is_ok());
        args.iter().map(|arg| if is_width(arg) { arg.replacen('-', "-w", 1) } else { arg.clone() }).collect()
    }

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut failures = Failures::default();
        for name in operands(&self.files) {
            let Some(input) = failures.note(ctx, Input::open(ctx, name)).await? else { continue };
            let (mut line, mut column) = (Vec::new(), 0);
            while let Some(piece) = input.next().await? {
                let mut output = Vec::with_capacity(piece.len());
                for byte in piece {
                    while byte != b'\n' && !line.is_empty() && self.after(column, &byte) > self.width.get() {
                        let blank = line.iter().rposition(|it| self.spaces && matches!(it, b' ' | b'\t'));
                        output.extend(line.drain(..blank.map_or(line.len(), |at| at + 1)).chain([b'\n']));
                        column = line.iter().fold(0, |column, byte| self.after(column, byte));
                    }
                    line.push(byte);
                    column = self.after(column, &byte);
                    if byte == b'\n' {
                        output.append(&mut line);
                    }
                }
                ctx.stdout.write_all(&output).await?;
            }
            ctx.stdout.write_all(&line).await?;
        }
        Ok(failures.status)
    }
}

impl Fold {
    fn after(&self, column: usize, byte: &u8) -> usize {
        match byte {
            b'\n' => 0,
            _ if self.bytes => column + 1,
            b'\t' => column + 8 - column % 8,
            b'\r' => 0,
            8 => column.saturating_sub(1),
            _ => column + 1,
        }
    }
}
