//! The methods of `wasmskill.Native`. The Java in `main` makes an API of them.
//!
//! Text crosses as UTF-8 bytes, since JNI's strings have an encoding of their own. No thread of the host's ever joins
//! the JVM, and no guest runs on one of the JVM's.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jni::JNIEnv;
use jni::objects::{JByteArray, JClass};
use jni::sys::{jint, jlong};
use wasm_skill_bindings::QueuedRequest;

/// By number and not by address, so that no mistake in Java can reach freed memory.
fn requests() -> MutexGuard<'static, BTreeMap<jlong, Arc<QueuedRequest>>> {
    static REQUESTS: Mutex<BTreeMap<jlong, Arc<QueuedRequest>>> = Mutex::new(BTreeMap::new());
    REQUESTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn request(number: jlong) -> Option<Arc<QueuedRequest>> {
    requests().get(&number).cloned()
}

/// Turns a failure or a panic into an exception.
fn guarded<'a, T: Default>(mut env: JNIEnv<'a>, work: impl FnOnce(&JNIEnv<'a>) -> jni::errors::Result<T>) -> T {
    let message = match catch_unwind(AssertUnwindSafe(|| work(&env))) {
        Ok(Ok(value)) => return value,
        Ok(Err(jni::errors::Error::JavaException)) => return T::default(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "the host has a bug, please report it".into(),
    };
    let _ = env.throw_new("java/lang/IllegalStateException", message);
    T::default()
}

// SAFETY, for each of these: JNI prescribes the name, and no other library has the package `wasmskill`.

#[unsafe(no_mangle)]
extern "system" fn Java_wasmskill_Native_start(env: JNIEnv, _: JClass, handle: jlong, operation: JByteArray) -> jlong {
    static NEXT: AtomicI64 = AtomicI64::new(1);
    guarded(env, |env| {
        let request = QueuedRequest::start(handle as u64, &env.convert_byte_array(operation)?);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        requests().insert(number, Arc::new(request));
        Ok(number)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_wasmskill_Native_next<'a>(
    env: JNIEnv<'a>,
    _: JClass,
    number: jlong,
    wait: jint,
) -> JByteArray<'a> {
    guarded(env, |env| {
        let message = request(number).and_then(|request| request.next(Duration::from_millis(wait as u64)));
        message.map_or(Ok(JByteArray::default()), |message| env.byte_array_from_slice(message.as_bytes()))
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_wasmskill_Native_answer(env: JNIEnv, _: JClass, number: jlong, id: jint, answer: JByteArray) {
    guarded(env, |env| {
        let answer = env.convert_byte_array(answer)?;
        request(number).inspect(|queued| queued.request.answer(id as u32, &answer));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "system" fn Java_wasmskill_Native_cancel(_: JNIEnv, _: JClass, number: jlong) {
    request(number).inspect(|queued| queued.request.cancel());
}

#[unsafe(no_mangle)]
extern "system" fn Java_wasmskill_Native_finish(_: JNIEnv, _: JClass, number: jlong) {
    requests().remove(&number);
}

#[unsafe(no_mangle)]
extern "system" fn Java_wasmskill_Native_release(_: JNIEnv, _: JClass, handle: jlong) {
    wasm_skill_bindings::release(handle as u64);
}
