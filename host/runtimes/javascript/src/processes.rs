//! Children, pipes and waiting for them.

use rquickjs::convert::List;
use rquickjs::{Ctx, Object, Result};

use crate::host::{throw, tuples};
use crate::wasm_skill::runtime::{requests, sharing};
use crate::wasm_skill::skill0_2_0::children::{self, Ending, Event, Launch};
use crate::wasm_skill::skill0_2_0::descriptors;
use crate::{Bytes, define};

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "spawn": spawn,
        "poll": poll,
        "kill": children::kill,
        "wait": |events, milliseconds| wait(events, milliseconds, children::wait),
        "waitOrResponse": |events, milliseconds| wait(events, milliseconds, requests::wait_for_any),
        "pipe": || List(descriptors::pipe()),
        "fromBytes": |Bytes(bytes): Bytes| descriptors::from_bytes(&bytes),
        "nothing": |ctx: Ctx<'_>| {
            let both_ways = descriptors::Access::READ | descriptors::Access::WRITE;
            descriptors::open("/dev/null", both_ways).map_err(|failure| throw(&ctx, failure))
        },
        "release": descriptors::close,
        "descriptors": descriptors::list_open,
        "take": |ctx: Ctx<'_>, number: u32| {
            descriptors::read(number, 1 << 16, None).map(|bytes| bytes.map(Bytes)).map_err(|failure| throw(&ctx, failure))
        },
        "give": |ctx: Ctx<'_>, number: u32, Bytes(bytes): Bytes| {
            descriptors::write(number, &bytes).map_err(|failure| throw(&ctx, failure))
        },
        "shareExamined": |ctx: Ctx<'_>, position: Option<f64>| {
            sharing::share_examined(position.map(|at| at as u64)).map_err(|failure| throw(&ctx, failure))
        },
        "positionOfExamined": |position: f64| sharing::position_of_examined(position as u64).map(|at| at as f64),
    });
    Ok(())
}

fn spawn(command: Object<'_>) -> Result<u32> {
    let launch = Launch {
        program: command.get("program")?,
        args: command.get("args")?,
        env: tuples(command.get("env")?),
        cwd: command.get("cwd")?,
        descriptors: tuples(command.get("descriptors")?),
    };
    children::spawn(&launch).map_err(|failure| throw(command.ctx(), failure))
}

/// The status, or else the signal as a negative number.
fn poll(ctx: Ctx<'_>, pid: u32) -> Result<Option<i32>> {
    let number = |ending| match ending {
        Ending::Exited(status) => i32::from(status),
        Ending::Killed(signal) => -i32::from(signal),
    };
    Ok(children::poll(pid).map_err(|failure| throw(&ctx, failure))?.map(number))
}

fn wait(events: Vec<List<(u8, u32)>>, milliseconds: f64, waiter: fn(&[Event], Option<u32>) -> Vec<u32>) -> Vec<u32> {
    let event = |(kind, number)| [Event::Readable, Event::Writable, Event::Ended][usize::from(kind) % 3](number);
    let events = Vec::from_iter(tuples(events).into_iter().map(event));
    waiter(&events, milliseconds.is_finite().then_some(milliseconds.ceil() as u32))
}
