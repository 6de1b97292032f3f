//! `iconv`, with the encodings that spreadsheets and browsers know.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::{Stop, Tool, read, write};

/// Converts text from one encoding to another.
#[derive(Parser)]
#[command(name = "iconv")]
pub struct Iconv {
    #[arg(short, long, default_value = "utf-8")]
    from_code: String,
    /// With //IGNORE it leaves out what it cannot write, and with //TRANSLIT it writes `?`
    #[arg(short, long, default_value = "utf-8")]
    to_code: String,
    /// Leave out what cannot be converted
    #[arg(short = 'c')]
    skips: bool,
    #[arg(short, long, default_value = "-")]
    output: String,
    #[arg(default_value = "-")]
    files: Vec<String>,
}

#[async_trait]
impl Tool for Iconv {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let to_code = self.to_code.to_lowercase();
        let (name, options) = to_code.split_once("//").unwrap_or((&to_code, ""));
        let (from, to) = (named(&self.from_code)?, named(name)?);
        let skips = self.skips || options.contains("ignore");
        let stand_in = options.contains("translit").then_some("?").or(skips.then_some(""));
        let mut text = String::new();
        for file in &self.files {
            let bytes = read(ctx, file, 1).await?;
            match from.decode(&bytes) {
                (decoded, _, false) => text += &decoded,
                (decoded, ..) if skips => text += &decoded.replace(char::REPLACEMENT_CHARACTER, ""),
                _ => return Err(Stop(1, format!("{file} is not {} text", self.from_code))),
            }
        }
        let mut bytes = if name == "utf-16" { vec![0xff, 0xfe] } else { Vec::new() };
        if to == UTF_16LE || to == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(if to == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            }));
        } else {
            for character in text.split_inclusive(|_| true) {
                // To browsers, ASCII is another name of Windows-1252.
                match (to.encode(character), stand_in) {
                    ((encoded, _, false), _) if character.is_ascii() || !name.ends_with("ascii") => {
                        bytes.extend(&*encoded)
                    }
                    (_, Some(stand_in)) => bytes.extend(stand_in.bytes()),
                    _ => return Err(Stop(1, format!("{name} has no {character}; add //TRANSLIT or -c"))),
                }
            }
        }
        write(ctx, &self.output, &bytes, 1).await.map(|()| 0)
    }
}

fn named(name: &str) -> Result<&'static Encoding, Stop> {
    let label = name.to_lowercase().replace("cp936", "gbk").replace("cp932", "sjis").replace("latin-1", "latin1");
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| Stop(1, format!("there is no encoding {name}")))
}
