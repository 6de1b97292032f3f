//! `wasi:filesystem`, call for call. Paths are relative to the root, and a failure throws the name of its error code.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rquickjs::convert::List;
use rquickjs::{Ctx, Object, Result};
use wasip2::clocks::wall_clock::Datetime;
use wasip2::filesystem::preopens;
use wasip2::filesystem::types::{
    Descriptor, DescriptorFlags, DescriptorStat, ErrorCode, NewTimestamp, OpenFlags, PathFlags,
};

use crate::{Bytes, define, stdio, throw};

thread_local! {
    static ROOT: Descriptor = preopens::get_directories().swap_remove(0).0;
    static OPEN: RefCell<BTreeMap<u32, Descriptor>> = const { RefCell::new(BTreeMap::new()) };
}

type Attempt<T> = std::result::Result<T, ErrorCode>;

pub fn add_to(native: &Object<'_>) -> Result<()> {
    define!(native, {
        "open": open,
        "close": |fd: u32| drop(OPEN.with_borrow_mut(|open| open.remove(&fd))),
        "read": read,
        "write": write,
        "list": list,
        "setTimes": set_times,
        "truncate": |ctx: Ctx<'_>, fd: u32, size: f64| on_file(&ctx, fd, |file| file.set_size(size as u64)),
        "sync": |ctx: Ctx<'_>, fd: u32| on_file(&ctx, fd, Descriptor::sync),
        "fstat": |ctx: Ctx<'_>, fd: u32| on_file(&ctx, fd, Descriptor::stat).map(numbers),
        "stat": |ctx: Ctx<'_>, path: String, follow: bool| {
            on_root(&ctx, |root| root.stat_at(following(follow), &path)).map(numbers)
        },
        "identity": |ctx: Ctx<'_>, path: String, follow: bool| {
            on_root(&ctx, |root| root.metadata_hash_at(following(follow), &path)).map(|hash| {
                ((hash.lower ^ hash.upper.rotate_left(32)) & ((1 << 53) - 1)) as f64
            })
        },
        "mkdir": |ctx: Ctx<'_>, path: String| on_root(&ctx, |root| root.create_directory_at(&path)),
        "rmdir": |ctx: Ctx<'_>, path: String| on_root(&ctx, |root| root.remove_directory_at(&path)),
        "unlink": |ctx: Ctx<'_>, path: String| on_root(&ctx, |root| root.unlink_file_at(&path)),
        "readlink": |ctx: Ctx<'_>, path: String| on_root(&ctx, |root| root.readlink_at(&path)),
        "rename": |ctx: Ctx<'_>, from: String, to: String| on_root(&ctx, |root| root.rename_at(&from, root, &to)),
        "symlink": |ctx: Ctx<'_>, target: String, path: String| on_root(&ctx, |root| root.symlink_at(&target, &path)),
        "link": |ctx: Ctx<'_>, from: String, to: String| {
            on_root(&ctx, |root| root.link_at(following(false), &from, root, &to))
        },
    });
    Ok(())
}

fn on_root<T>(ctx: &Ctx<'_>, action: impl FnOnce(&Descriptor) -> Attempt<T>) -> Result<T> {
    ROOT.with(action).map_err(|code| throw(ctx, code.name()))
}

fn on_file<T>(ctx: &Ctx<'_>, fd: u32, action: impl FnOnce(&Descriptor) -> Attempt<T>) -> Result<T> {
    let result = OPEN.with_borrow(|open| open.get(&fd).ok_or(ErrorCode::BadDescriptor).and_then(action));
    result.map_err(|code| throw(ctx, code.name()))
}

fn following(follow: bool) -> PathFlags {
    if follow { PathFlags::SYMLINK_FOLLOW } else { PathFlags::empty() }
}

fn open(ctx: Ctx<'_>, path: String, follow: bool, how: u8, access: u8) -> Result<u32> {
    let (how, access) = (OpenFlags::from_bits_truncate(how), DescriptorFlags::from_bits_truncate(access));
    let file = on_root(&ctx, |root| root.open_at(following(follow), &path, how, access))?;
    OPEN.with_borrow_mut(|open| {
        // Above those that a parent may have passed on.
        let fd = open.last_key_value().map_or(256, |(last, _)| last + 1);
        open.insert(fd, file);
        Ok(fd)
    })
}

/// Through a stream, as devices such as `/dev/stdin` allow nothing else.
fn read(ctx: Ctx<'_>, fd: u32, length: u32, position: f64) -> Result<Bytes> {
    stdio::read(&ctx, &on_file(&ctx, fd, |file| file.read_via_stream(position as u64))?, length)
}

fn write(ctx: Ctx<'_>, fd: u32, Bytes(bytes): Bytes, position: Option<f64>) -> Result<()> {
    let stream = on_file(&ctx, fd, |file| match position {
        Some(position) => file.write_via_stream(position as u64),
        None => file.append_via_stream(),
    })?;
    stdio::write(&ctx, &stream, &bytes)
}

fn list(ctx: Ctx<'_>, path: String) -> Result<Vec<List<(String, u8)>>> {
    on_root(&ctx, |root| {
        let folder = root.open_at(following(true), &path, OpenFlags::DIRECTORY, DescriptorFlags::READ)?;
        let entries = folder.read_directory()?;
        let entries = std::iter::from_fn(|| entries.read_directory_entry().transpose());
        entries.map(|entry| entry.map(|entry| List((entry.name, entry.type_ as u8)))).collect()
    })
}

fn set_times(ctx: Ctx<'_>, path: String, follow: bool, accessed: f64, modified: f64) -> Result<()> {
    let time = |seconds: f64| {
        let nanoseconds = ((seconds.fract() * 1e6).round() as u32).min(999_999) * 1000;
        NewTimestamp::Timestamp(Datetime { seconds: seconds as u64, nanoseconds })
    };
    on_root(&ctx, |root| root.set_times_at(following(follow), &path, time(accessed), time(modified)))
}

fn numbers(stat: DescriptorStat) -> Vec<f64> {
    let times = [stat.data_access_timestamp, stat.data_modification_timestamp, stat.status_change_timestamp];
    let milliseconds = |time: Datetime| time.seconds as f64 * 1e3 + f64::from(time.nanoseconds) / 1e6;
    let facts = [f64::from(stat.type_ as u8), stat.size as f64, stat.link_count as f64];
    facts.into_iter().chain(times.map(|time| time.map_or(0.0, milliseconds))).collect()
}
