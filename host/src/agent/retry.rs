//! Asks for a turn until it comes or the retries run out. No tool has run for a turn that failed.

use std::time::Duration;

use super::event::Observer;
use super::provider::OnDelta;
use super::{Agent, AgentEvent, ProviderError, Reply, Request};

const DEFAULT_RETRIES: u32 = 4;
/// For a server that is busy. Together they take well over a minute, which is what most limits count.
const RATE_LIMIT_RETRIES: u32 = 9;
/// How often a busy server is believed when it says not to wait, as one with a slow clock does.
const PROMPT_RETRIES: u32 = 2;
const FIRST_DELAY: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

impl Agent {
    pub(super) async fn ask(
        &self,
        request: Request<'_>,
        on_delta: OnDelta<'_>,
        observer: Observer<'_>,
    ) -> Result<Reply, ProviderError> {
        let mut attempt: u32 = 0;
        loop {
            let (message, retry_after, is_rate_limit) = match self.provider.turn(request, on_delta).await {
                Err(ProviderError::Temporary { message, retry_after, is_rate_limit }) => {
                    (message, retry_after, is_rate_limit)
                }
                other => return other,
            };
            let delay = match (retry_after, attempt.checked_sub(PROMPT_RETRIES)) {
                (Some(Duration::ZERO), Some(late)) if is_rate_limit => backoff(late),
                _ => retry_after.unwrap_or_else(|| backoff(attempt)),
            };
            if delay > LONGEST_WAIT {
                let wait = humantime::format_duration(Duration::from_secs(delay.as_secs()));
                let message = format!("{message}\nThe server asks to be left alone for {wait}.");
                return Err(ProviderError::Temporary { message, retry_after, is_rate_limit });
            }
            let usual = if is_rate_limit { RATE_LIMIT_RETRIES } else { DEFAULT_RETRIES };
            if attempt >= self.settings.max_retries.unwrap_or(usual) {
                return Err(ProviderError::Temporary { message, retry_after, is_rate_limit });
            }
            attempt += 1;
            observer(AgentEvent::Retry { attempt, delay_ms: delay.as_millis() as u64, reason: message });
            tokio::time::sleep(delay).await;
        }
    }
}

/// Doubles each time, less up to a quarter, so that many clients do not come back together.
fn backoff(attempt: u32) -> Duration {
    let jitter = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
    FIRST_DELAY.saturating_mul(2u32.saturating_pow(attempt)).min(LONGEST_BACKOFF).mul_f64(1.0 - jitter / 4.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_grows_and_is_capped() {
        assert!(backoff(0) <= FIRST_DELAY && backoff(0) < backoff(1) && backoff(1) < backoff(2));
        assert!(backoff(u32::MAX) <= LONGEST_BACKOFF);
        assert!((0..RATE_LIMIT_RETRIES).map(backoff).sum::<Duration>() > Duration::from_secs(80));
    }
}
