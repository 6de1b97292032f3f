//! `wc`.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Input, operands};
use crate::descriptors::HostFd;
use crate::tools::{Failures, Stop, Tool};

/// GNU's width when it cannot know an input's size beforehand.
const USUAL_WIDTH: usize = 7;

/// Counts lines, words and bytes.
#[derive(Parser)]
#[command(name = "wc", args_override_self = true)]
pub struct Wc {
    files: Vec<String>,
    #[arg(short, long)]
    lines: bool,
    #[arg(short, long)]
    words: bool,
    #[arg(short = 'm', long)]
    chars: bool,
    #[arg(short = 'c', long)]
    bytes: bool,
    #[arg(short = 'L', long)]
    max_line_length: bool,
}

/// In the order of the options.
type Counts = [u64; 5];

impl Wc {
    fn shown(&self) -> [bool; 5] {
        let chosen = [self.lines, self.words, self.chars, self.bytes, self.max_line_length];
        if chosen.contains(&true) { chosen } else { [true, true, false, true, false] }
    }

    async fn count(&self, mut input: Input<'_>) -> Result<Counts, Stop> {
        let ([mut lines, mut words, mut chars, mut bytes, mut longest], shown) = (Counts::default(), self.shown());
        let needs_text = shown[1] || shown[2] || shown[4];
        while let Some(piece) = if needs_text { input.lines(b'\n').await? } else { input.next().await? } {
            bytes += piece.len() as u64;
            lines += memchr::memchr_iter(b'\n', &piece).count() as u64;
            if needs_text {
                let text = String::from_utf8_lossy(&piece);
                words +=
                    text.split(|c: char| c.is_whitespace() && c != '\u{a0}').filter(|it| !it.is_empty()).count() as u64;
                chars += piece.utf8_chunks().map(|chunk| chunk.valid().chars().count() as u64).sum::<u64>();
                longest = text.split(['\n', '\r']).filter(|_| shown[4]).map(width).fold(longest, u64::max);
            }
        }
        Ok([lines, words, chars, bytes, longest])
    }

    /// Wide enough for the inputs' sizes together.
    fn column_width(&self, ctx: &CommandContext<'_>, names: &[&str]) -> usize {
        if names.len() == 1 && self.shown().iter().filter(|shown| **shown).count() == 1 {
            return 1;
        }
        let (mut total, mut least) = (0, 1);
        for input in names.iter().filter_map(|name| Input::open(ctx, name).ok()) {
            let path = HostFd::of(&input.fd).and_then(|fd| fd.path.as_ref());
            match path.and_then(|path| path.metadata().ok()).filter(|found| found.is_file()) {
                Some(file) => total += file.len(),
                None => least = USUAL_WIDTH,
            }
        }
        total.to_string().len().max(least)
    }

    fn row(&self, counts: Counts, width: usize, name: Option<&str>) -> String {
        let cells =
            counts.iter().zip(self.shown()).filter(|(_, shown)| *shown).map(|(count, _)| format!("{count:width$}"));
        Vec::from_iter(cells.chain(name.map(str::to_owned))).join(" ") + "\n"
    }
}

fn width(line: &str) -> u64 {
    let advance = |column: u64, c| match c {
        '\t' => (column / 8 + 1) * 8,
        _ => column + unicode_width::UnicodeWidthChar::width(c).unwrap_or(0) as u64,
    };
    line.chars().fold(0, advance)
}

#[async_trait]
impl Tool for Wc {
    const USAGE_STATUS: i32 = 1;

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (names, mut total, mut failures) = (operands(&self.files), Counts::default(), Failures::default());
        let width = self.column_width(ctx, &names);
        for name in &names {
            let Some(input) = failures.note(ctx, Input::open(ctx, name)).await? else { continue };
            let counts = self.count(input).await?;
            total = std::array::from_fn(|at| if at == 4 { total[at].max(counts[at]) } else { total[at] + counts[at] });
            ctx.stdout.write_all(self.row(counts, width, (!self.files.is_empty()).then_some(name)).as_bytes()).await?;
        }
        if names.len() > 1 {
            ctx.stdout.write_all(self.row(total, width, Some("total")).as_bytes()).await?;
        }
        Ok(failures.status)
    }
}
