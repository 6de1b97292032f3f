//! `cut`.

use bashkit::clap::{self, ArgGroup, Parser};
use bashkit::{CommandContext, async_trait, text};

use super::{Input, line_end, operands};
use crate::tools::{Failures, Stop, Tool};

/// Prints parts of each line.
#[derive(Parser)]
#[command(name = "cut", args_override_self = true, group(ArgGroup::new("list").required(true)))]
pub struct Cut {
    files: Vec<String>,
    #[arg(short, long, group = "list", allow_hyphen_values = true, value_parser = list)]
    bytes: Option<List>,
    /// Counts bytes, as GNU's does.
    #[arg(short, long, group = "list", allow_hyphen_values = true, value_parser = list)]
    characters: Option<List>,
    #[arg(short, long, group = "list", allow_hyphen_values = true, value_parser = list)]
    fields: Option<List>,
    #[arg(short, long, allow_hyphen_values = true, requires = "fields")]
    delimiter: Option<String>,
    #[arg(short = 's', long, requires = "fields")]
    only_delimited: bool,
    #[arg(long)]
    complement: bool,
    #[arg(long, allow_hyphen_values = true)]
    output_delimiter: Option<String>,
    #[arg(short, long)]
    zero_terminated: bool,
    #[arg(short = 'n', hide = true)]
    _whole_characters: bool,
}

/// First and last positions, counted from 1, in order and apart.
#[derive(Clone)]
struct List(Vec<(usize, usize)>);

fn list(text: &str) -> Result<List, String> {
    let position = |digits: &str, open: usize| match digits.parse() {
        _ if digits.is_empty() => Ok(open),
        Ok(0) => Err("fields and positions are numbered from 1".to_owned()),
        parsed => parsed.map_err(|_| format!("'{digits}' is no position")),
    };
    let mut ranges = Vec::new();
    for part in text.split([',', ' ']) {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = (position(first, 1)?, position(last, usize::MAX)?);
        if range.0 > range.1 || matches!(part, "" | "-") {
            return Err(format!("'{part}' is no range"));
        }
        ranges.push(range);
    }
    ranges.sort_unstable();
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.0 <= earlier.1;
        earlier.1 = if overlaps { earlier.1.max(later.1) } else { earlier.1 };
        overlaps
    });
    Ok(List(ranges))
}

impl List {
    fn complement(&self) -> Self {
        let starts = [Some(1)].into_iter().chain(self.0.iter().map(|(_, last)| last.checked_add(1)));
        let ends = self.0.iter().map(|(first, _)| first - 1).chain([usize::MAX]);
        Self(starts.zip(ends).filter_map(|(first, last)| Some((first?, last))).filter(|it| it.0 <= it.1).collect())
    }
}

#[async_trait]
impl Tool for Cut {
    const USAGE_STATUS: i32 = 1;

    /// To clap, the `=` of `-d=` only introduces the value.
    fn respell(args: &[String]) -> Vec<String> {
        args.iter().map(|arg| if arg == "-d=" { "--delimiter==".into() } else { arg.clone() }).collect()
    }

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let listed =
            [&self.bytes, &self.characters, &self.fields].into_iter().flatten().next().expect("clap wants one");
        let list = if self.complement { listed.complement() } else { listed.clone() };
        let delimiter = match *text::encode(self.delimiter.as_deref().unwrap_or("\t")) {
            [] => 0,
            [byte] => byte,
            _ => return Err(Stop(1, "the delimiter must be a single character".into())),
        };
        let usual = if self.fields.is_some() { vec![delimiter] } else { Vec::new() };
        let joint = self.output_delimiter.as_deref().map_or(usual, |joint| text::encode(joint).into());
        let (end, mut failures) = (line_end(self.zero_terminated), Failures::default());
        for name in operands(&self.files) {
            let Some(mut input) = failures.note(ctx, Input::open(ctx, name)).await? else { continue };
            while let Some(lines) = input.lines(end).await? {
                let mut output = Vec::with_capacity(lines.len());
                for line in lines.strip_suffix(&[end]).unwrap_or(&lines).split(|byte| *byte == end) {
                    if self.fields.is_none() {
                        let part = |&(first, last): &(usize, usize)| line.get(first - 1..last.min(line.len()));
                        join(&mut output, list.0.iter().filter_map(part).filter(|part| !part.is_empty()), &joint);
                    } else if line.contains(&delimiter) {
                        let fields = line.split(|byte| *byte == delimiter).zip(1..=list.0.last().map_or(0, |it| it.1));
                        let is_listed = |at: usize| list.0.iter().any(|(first, last)| (*first..=*last).contains(&at));
                        join(&mut output, fields.filter(|(_, at)| is_listed(*at)).map(|(field, _)| field), &joint);
                    } else if self.only_delimited {
                        continue;
                    } else {
                        output.extend_from_slice(line);
                    }
                    output.push(end);
                }
                ctx.stdout.write_all(&output).await?;
            }
        }
        Ok(failures.status)
    }
}

fn join<'a>(output: &mut Vec<u8>, parts: impl Iterator<Item = &'a [u8]>, joint: &[u8]) {
    for (index, part) in parts.enumerate() {
        output.extend_from_slice(if index > 0 { joint } else { &[] });
        output.extend_from_slice(part);
    }
}
