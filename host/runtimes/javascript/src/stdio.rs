//! The standard streams and exiting.

use rquickjs::{Ctx, Object, Result};
use wasip2::cli::{exit, stderr, stdin, stdout, terminal_stderr, terminal_stdin, terminal_stdout};
use wasip2::filesystem::types::{ErrorCode, filesystem_error_code};
use wasip2::io::streams::{InputStream, OutputStream, StreamError};

use crate::{Bytes, define, throw};

thread_local! {
    static STDIN: InputStream = stdin::get_stdin();
    static OUTPUTS: [OutputStream; 2] = [stdout::get_stdout(), stderr::get_stderr()];
}

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "print": print,
        "readStdin": |ctx: Ctx<'_>, length: u32| STDIN.with(|stream| read(&ctx, stream, length)),
        "isTerminal": is_terminal,
        "exit": |status: u8| exit::exit_with_code(status),
    });
    Ok(())
}

fn print(ctx: Ctx<'_>, fd: u8, Bytes(bytes): Bytes) -> Result<()> {
    OUTPUTS.with(|outputs| write(&ctx, &outputs[usize::from(fd == 2)], &bytes))
}

/// Waits for at least one byte. No bytes mean the end.
pub fn read(ctx: &Ctx<'_>, stream: &InputStream, length: u32) -> Result<Bytes> {
    loop {
        match stream.blocking_read(length.into()) {
            Ok(bytes) if bytes.is_empty() && length > 0 => {}
            Ok(bytes) => return Ok(Bytes(bytes)),
            Err(StreamError::Closed) => return Ok(Bytes(Vec::new())),
            Err(error) => return Err(failure(ctx, error)),
        }
    }
}

pub fn write(ctx: &Ctx<'_>, stream: &OutputStream, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let room = stream.check_write().map_err(|error| failure(ctx, error))?;
        if room == 0 {
            stream.subscribe().block();
            continue;
        }
        let (now, later) = bytes.split_at(room.min(bytes.len() as u64) as usize);
        stream.write(now).map_err(|error| failure(ctx, error))?;
        bytes = later;
    }
    stream.blocking_flush().map_err(|error| failure(ctx, error))
}

fn failure(ctx: &Ctx<'_>, error: StreamError) -> rquickjs::Error {
    let code = match error {
        StreamError::Closed => ErrorCode::Pipe,
        StreamError::LastOperationFailed(error) => filesystem_error_code(&error).unwrap_or(ErrorCode::Io),
    };
    throw(ctx, code.name())
}

fn is_terminal(fd: i32) -> bool {
    match fd {
        0 => terminal_stdin::get_terminal_stdin().is_some(),
        1 => terminal_stdout::get_terminal_stdout().is_some(),
        2 => terminal_stderr::get_terminal_stderr().is_some(),
        _ => false,
    }
}
