//! Splits a stream of server-sent events into the data of each event.

use std::mem::take;

use super::ProviderError;

const MAX_EVENT_BYTES: usize = 16 << 20;
const MAX_STRAY_BYTES: usize = 64 << 10;

/// Takes bytes as they come. Only whole events are decoded, since a chunk may end inside a character.
#[derive(Default)]
pub(super) struct EventParser {
    line: Vec<u8>,
    data: Vec<u8>,
    after_carriage_return: bool,
    stray: Vec<u8>,
}

impl EventParser {
    /// The events that `chunk` completes.
    pub(super) fn feed(&mut self, chunk: &[u8]) -> Result<Vec<String>, ProviderError> {
        let mut events = Vec::new();
        for &byte in chunk {
            match byte {
                b'\n' if self.after_carriage_return => {}
                b'\n' | b'\r' => events.extend(self.end_line()),
                _ => self.line.push(byte),
            }
            self.after_carriage_return = byte == b'\r';
        }
        if self.line.len() + self.data.len() > MAX_EVENT_BYTES {
            return Err(ProviderError::Fatal("the server sent an event larger than 16 MiB".into()));
        }
        Ok(events)
    }

    /// The last event, from a server that closes the stream with no blank line after it.
    pub(super) fn finish(&mut self) -> Option<String> {
        self.end_line().or_else(|| self.end_line())
    }

    /// The start of whatever was not an event: the body of a server that did not stream.
    pub(super) fn stray(&self) -> &[u8] {
        &self.stray
    }

    fn end_line(&mut self) -> Option<String> {
        let line = take(&mut self.line);
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        if line.is_empty() {
            let data = take(&mut self.data);
            let data = data.trim_ascii();
            return (!data.is_empty()).then(|| String::from_utf8_lossy(data).into_owned());
        }
        if let Some(value) = line.strip_prefix(b"data:") {
            self.data.extend(value.strip_prefix(b" ").unwrap_or(value));
            self.data.push(b'\n');
        } else if ![":", "event:", "id:", "retry:"].iter().any(|field| line.starts_with(field.as_bytes())) {
            self.stray.extend(line.iter().take(MAX_STRAY_BYTES - self.stray.len()));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_chunking_gives_the_same_events() {
        let stream = "\u{feff}data: 你好\r\n\r\n: keep-alive\n\nevent: x\ndata:a\r\ndata: b\n\ndata: c\r\rdata: end";
        for size in 1..stream.len() {
            let mut parser = EventParser::default();
            let mut events: Vec<_> =
                stream.as_bytes().chunks(size).flat_map(|part| parser.feed(part).unwrap()).collect();
            events.extend(parser.finish());
            assert_eq!(events, ["你好", "a\nb", "c", "end"], "chunks of {size}");
            assert!(parser.stray().is_empty());
        }
    }

    #[test]
    fn an_endless_line_is_refused() {
        assert!(EventParser::default().feed(&vec![b'x'; MAX_EVENT_BYTES + 1]).is_err());
    }

    #[test]
    fn fuzzed_streams_give_the_same_events_in_any_chunks() {
        let samples =
            ["data: {\"a\": \"你好\"}\r\n\r\n: alive\n\nevent: x\ndata:a\r\ndata: b\n\ndata: c\r\rdata: [DONE]"];
        crate::fuzz::text(5_000, &samples, |stream| {
            let parse = |size| {
                let mut parser = EventParser::default();
                let events: Vec<_> = stream.as_bytes().chunks(size).flat_map(|it| parser.feed(it).unwrap()).collect();
                (events, parser.finish(), parser.stray().to_vec())
            };
            assert_eq!(parse(1 + stream.len() % 7), parse(usize::MAX));
        });
    }
}
