//! `bc`, for expressions, variables and `if`. The one in bashkit computes in floating point, and prints the result
//! of a comparison with decimals, which breaks `(( $(bc -l <<< "$a > $b") ))`.

mod evaluate;
mod number;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use self::evaluate::Machine;
use super::{Stop, Tool, read};

/// Calculates with decimal numbers of any size.
#[derive(Parser)]
#[command(name = "bc", args_override_self = true)]
pub struct Bc {
    #[arg(default_value = "-")]
    files: Vec<String>,
    /// Starts with a scale of 20
    #[arg(short = 'l', long)]
    mathlib: bool,
    #[arg(short = 'q', long = "quiet", hide = true)]
    _quiet: bool,
}

#[async_trait]
impl Tool for Bc {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut machine = Machine::new(if self.mathlib { 20 } else { 0 });
        for file in &self.files {
            let program = read(ctx, file, 1).await?;
            for line in String::from_utf8_lossy(&program).lines() {
                let outcome = machine.run(line);
                ctx.stdout.write_all(std::mem::take(&mut machine.output).as_bytes()).await?;
                // Like the real one, it goes on after a mistake, and still exits with 0.
                if let Err(message) = outcome {
                    ctx.stderr.write_all(format!("bc: {message}: {line}\n").as_bytes()).await?;
                }
            }
        }
        Ok(0)
    }
}
