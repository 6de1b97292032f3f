//! `wasi:keyvalue`, in both of its drafts.

mod bucket;

use std::io;

use wasmtime::StoreContextMut;
use wasmtime::component::{
    ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower, Resource, ResourceType,
};

use self::bucket::Bucket;
use super::{Guest, Occupant};
use crate::files::FileError;
use crate::policy::Share;

type Handle = Resource<Bucket>;
type Value = Vec<u8>;
type Later<'a, T> = Box<dyn Future<Output = wasmtime::Result<T>> + Send + 'a>;

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "every name opens a bucket")]
enum Fault {
    #[component(name = "no-such-store")]
    NoSuchStore,
    #[component(name = "access-denied")]
    AccessDenied,
    #[component(name = "other")]
    Other(String),
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Page<Cursor> {
    keys: Vec<String>,
    cursor: Option<Cursor>,
}

/// A compare-and-swap that has begun.
struct Swap {
    bucket: Bucket,
    key: String,
    seen: Option<Value>,
    _memory: Share,
}

#[derive(ComponentType, Lower)]
#[component(variant)]
enum SwapFault {
    #[component(name = "store-error")]
    Store(Fault),
    #[component(name = "cas-failed")]
    Outdated(Resource<Swap>),
}

pub(super) fn add_to_linker(linker: &mut Linker<Occupant>) -> wasmtime::Result<()> {
    let mut store = linker.instance("wasi:keyvalue/store@0.2.0-draft")?;
    add_store(&mut store)?;
    add(&mut store, "[method]bucket.list-keys", |guest, (bucket, cursor): (Handle, Option<u64>)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move {
            let (keys, cursor) = bucket.read(move |bucket| bucket.keys(cursor.unwrap_or(0))).await?;
            Ok(Page { keys, cursor })
        })
    })?;
    add_increment::<u64>(&mut linker.instance("wasi:keyvalue/atomics@0.2.0-draft")?)?;
    add_batch(&mut linker.instance("wasi:keyvalue/batch@0.2.0-draft")?)?;

    let mut store = linker.instance("wasi:keyvalue/store@0.2.0-draft2")?;
    add_store(&mut store)?;
    add(&mut store, "[method]bucket.list-keys", |guest, (bucket, cursor): (Handle, Option<String>)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move {
            let cursor = cursor.map_or(Ok(0), |cursor| cursor.parse());
            let cursor = cursor.map_err(|_| io::Error::other("that cursor is not from list-keys"))?;
            let (keys, cursor) = bucket.read(move |bucket| bucket.keys(cursor)).await?;
            Ok(Page { keys, cursor: cursor.map(|cursor| cursor.to_string()) })
        })
    })?;
    let mut atomics = linker.instance("wasi:keyvalue/atomics@0.2.0-draft2")?;
    add_increment::<i64>(&mut atomics)?;
    add_swap(&mut atomics)?;
    add_batch(&mut linker.instance("wasi:keyvalue/batch@0.2.0-draft2")?)
}

fn add_store(store: &mut LinkerInstance<Occupant>) -> wasmtime::Result<()> {
    add_resource::<Bucket>(store, "bucket")?;
    add(store, "open", |guest, (name,): (String,)| {
        let bucket = guest.table.push(Bucket::new(guest.call.clone(), &name))?;
        Ok(async { Ok(bucket) })
    })?;
    add(store, "[method]bucket.get", |guest, (bucket, key): (Handle, String)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.read(move |bucket| bucket.get(&key)).await })
    })?;
    add(store, "[method]bucket.exists", |guest, (bucket, key): (Handle, String)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.read(move |bucket| bucket.has(&key)).await })
    })?;
    add(store, "[method]bucket.set", |guest, (bucket, key, value): (Handle, String, Value)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.change(move |bucket| bucket.set(&key, &value)).await })
    })?;
    add(store, "[method]bucket.delete", |guest, (bucket, key): (Handle, String)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.change(move |bucket| bucket.delete(&key)).await })
    })
}

fn add_batch(batch: &mut LinkerInstance<Occupant>) -> wasmtime::Result<()> {
    add(batch, "get-many", |guest, (bucket, keys): (Handle, Vec<String>)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.read(move |bucket| bucket.get_many(keys)).await })
    })?;
    add(batch, "set-many", |guest, (bucket, pairs): (Handle, Vec<(String, Value)>)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.change(move |it| pairs.iter().try_for_each(|(key, value)| it.set(key, value))).await })
    })?;
    add(batch, "delete-many", |guest, (bucket, keys): (Handle, Vec<String>)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.change(move |bucket| keys.iter().try_for_each(|key| bucket.delete(key))).await })
    })
}

fn add_increment<N>(atomics: &mut LinkerInstance<Occupant>) -> wasmtime::Result<()>
where
    N: Into<i128> + TryFrom<i128> + Lift + Lower + Send + 'static,
{
    add(atomics, "increment", |guest, (bucket, key, delta): (Handle, String, N)| {
        let bucket = guest.table.get(&bucket)?.clone();
        Ok(async move { bucket.change(move |bucket| bucket.increment(&key, delta)).await })
    })
}

fn add_swap(atomics: &mut LinkerInstance<Occupant>) -> wasmtime::Result<()> {
    add_resource::<Swap>(atomics, "cas")?;
    atomics.func_wrap_async("[static]cas.new", |mut store, (bucket, key): (Handle, String)| {
        Box::new(async move {
            let bucket = store.data().table.get(&bucket)?.clone();
            Ok((store.data_mut().begin_swap(bucket, key).await?,))
        })
    })?;
    add(atomics, "[method]cas.current", |guest, (swap,): (Resource<Swap>,)| {
        let seen = guest.table.get(&swap)?.seen.clone();
        Ok(async { Ok(seen) })
    })?;
    atomics.func_wrap_async("swap", |mut store, (swap, value): (Resource<Swap>, Value)| {
        Box::new(async move { Ok((store.data_mut().swap(swap, value).await?,)) })
    })
}

impl Guest {
    async fn begin_swap(&mut self, bucket: Bucket, key: String) -> wasmtime::Result<Result<Resource<Swap>, Fault>> {
        let own_key = key.clone();
        let seen = match answer(bucket.read(move |bucket| bucket.get(&own_key)).await)? {
            Ok(seen) => seen,
            Err(fault) => return Ok(Err(fault)),
        };
        let mut memory = self.call.budget.memory.share();
        memory.grow((key.len() + seen.as_ref().map_or(0, Vec::len)) as u64)?;
        Ok(Ok(self.table.push(Swap { bucket, key, seen, _memory: memory })?))
    }

    async fn swap(&mut self, swap: Resource<Swap>, value: Value) -> wasmtime::Result<Result<(), SwapFault>> {
        let Swap { bucket, key, seen, .. } = self.table.delete(swap)?;
        let own_key = key.clone();
        let swapped = bucket.change(move |locked| match locked.0.get(&own_key)? == seen {
            true => locked.set(&own_key, &value).map(|()| true),
            false => Ok(false),
        });
        Ok(match answer(swapped.await)? {
            Ok(true) => Ok(()),
            Ok(false) => Err(self.begin_swap(bucket, key).await?.map_or_else(SwapFault::Store, SwapFault::Outdated)),
            Err(fault) => Err(SwapFault::Store(fault)),
        })
    }
}

fn add_resource<T: 'static>(instance: &mut LinkerInstance<Occupant>, name: &str) -> wasmtime::Result<()> {
    instance.resource(name, ResourceType::host::<T>(), |mut store, number| {
        Ok(store.data_mut().table.delete(Resource::<T>::new_own(number)).map(drop)?)
    })
}

/// Adds a function that first takes what it needs from the guest, and then works without it.
fn add<Params, Work, T>(
    instance: &mut LinkerInstance<Occupant>,
    name: &str,
    begin: fn(&mut Guest, Params) -> wasmtime::Result<Work>,
) -> wasmtime::Result<()>
where
    Params: ComponentNamedList + Lift + 'static,
    Work: Future<Output = Result<T, FileError>> + Send + 'static,
    T: Lower + 'static,
{
    instance.func_wrap_async(name, move |mut store: StoreContextMut<Occupant>, params| -> Later<(Result<T, Fault>,)> {
        let work = begin(store.data_mut(), params);
        Box::new(async { Ok((answer(work?.await)?,)) })
    })
}

fn answer<T>(result: Result<T, FileError>) -> wasmtime::Result<Result<T, Fault>> {
    match result {
        Err(FileError::Stopped(stop)) => Err(stop.into()),
        other => Ok(other.map_err(|error| Fault::Other(error.to_string()))),
    }
}
