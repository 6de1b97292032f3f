//! `timeout`. Its command is a child, so that even a loop in `awk` can be stopped.

use std::time::Duration;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Stop, Tool};
use crate::executor::within;
use crate::programs::Running;

const TIMED_OUT: i32 = 124;
const SIGNALS: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM";
const KILL: u8 = 9;

/// Runs a command, and ends it if it takes too long.
#[derive(Parser)]
#[command(name = "timeout", args_override_self = true)]
pub struct Timeout {
    #[arg(short, long, default_value = "TERM", value_parser = signal)]
    signal: u8,
    #[arg(short = 'p', long)]
    preserve_status: bool,
    #[arg(short, long)]
    verbose: bool,
    /// Changes nothing: no program outlives the first signal.
    #[arg(short = 'k', long = "kill-after", value_parser = duration)]
    _kill_after: Option<Duration>,
    #[arg(short = 'f', long = "foreground", hide = true)]
    _foreground: bool,
    /// DURATION COMMAND...
    #[arg(required = true, trailing_var_arg = true, num_args = 2..)]
    operands: Vec<String>,
}

#[async_trait]
impl Tool for Timeout {
    const USAGE_STATUS: i32 = 125;

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let time = duration(&self.operands[0]).map_err(|why| Stop(Self::USAGE_STATUS, why))?;
        let mut child = Running::start(ctx, &self.operands[1], &self.operands[2..])?;
        if let Some(status) = within(if time.is_zero() { Duration::MAX } else { time }, child.wait()).await {
            return status;
        }
        child.kill(self.signal);
        let status = child.wait().await?;
        let status = if self.preserve_status || self.signal == KILL { status } else { TIMED_OUT };
        let name = SIGNALS.split(' ').nth(usize::from(self.signal) - 1).unwrap_or_default();
        let told = format!("sending signal {name} to command '{}'", self.operands[1]);
        if self.verbose { Err(Stop(status, told)) } else { Ok(status) }
    }
}

fn signal(text: &str) -> Result<u8, String> {
    let name = text.to_uppercase();
    let named = SIGNALS.split(' ').zip(1..).find(|(known, _)| *known == name.trim_start_matches("SIG"));
    let number = named.map(|(_, number)| number).or_else(|| text.parse().ok());
    number.filter(|number| (1..=15).contains(number)).ok_or_else(|| format!("name one of {SIGNALS}"))
}

fn duration(text: &str) -> Result<Duration, String> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
    let with_unit = units.iter().find_map(|(unit, seconds)| Some((text.strip_suffix(*unit)?, *seconds)));
    let (number, seconds) = with_unit.unwrap_or((text, 1.0));
    let number = number.parse::<f64>().ok().filter(|number| *number >= 0.0);
    let time = number.map(|number| Duration::try_from_secs_f64(number * seconds).unwrap_or(Duration::MAX));
    time.ok_or_else(|| format!("invalid time interval '{text}'"))
}
