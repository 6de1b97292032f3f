//! The process's runtime, and the objects that the bindings know by number.

use std::any::Any;
use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex as PlainMutex, PoisonError};

use parking_lot::Mutex;
use tokio::runtime::Runtime;

use crate::failure::{Failure, Result};

pub struct Process {
    id: u32,
    pub runtime: Runtime,
    objects: Mutex<HashMap<u64, Arc<dyn Any + Send + Sync>>>,
}

impl Process {
    /// The child of a `fork` has none of its parent's threads. It starts afresh, and never touches what it inherited.
    pub fn current() -> Result<&'static Self> {
        static CURRENT: PlainMutex<Option<&Process>> = PlainMutex::new(None);
        let (id, mut current) = (std::process::id(), CURRENT.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(process) = current.filter(|process| process.id == id) {
            return Ok(process);
        }
        let runtime = tokio::runtime::Builder::new_multi_thread().thread_name("wasm-skill").enable_all().build();
        let runtime =
            runtime.map_err(|error| Failure::host(format_args!("cannot start the host's threads: {error}")))?;
        Ok(current.insert(Box::leak(Box::new(Self { id, runtime, objects: Mutex::default() }))))
    }
}

pub fn keep(object: impl Any + Send + Sync) -> Result<u64> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let handle = NEXT.fetch_add(1, Ordering::Relaxed);
    Process::current()?.objects.lock().insert(handle, Arc::new(object));
    Ok(handle)
}

/// The object that a request names, if it is still there.
pub struct Subject(Option<Arc<dyn Any + Send + Sync>>);

impl Subject {
    pub fn find(process: &Process, handle: u64) -> Self {
        Self(process.objects.lock().get(&handle).cloned())
    }

    pub fn get<T: Any>(&self) -> Result<&T> {
        let object = self.0.as_deref().and_then(|object| object.downcast_ref());
        object.ok_or_else(|| Failure::invalid("this object has been closed, or was made before a fork; make a new one"))
    }
}

/// Forgets an object. Requests that have begun keep it until they end.
pub fn release(handle: u64) {
    let Ok(process) = Process::current() else { return };
    let object = process.objects.lock().remove(&handle);
    // Not under the lock: a session deletes its private folders here.
    let _in_runtime = process.runtime.enter();
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| drop(object)));
}
