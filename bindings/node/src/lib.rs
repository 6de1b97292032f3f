//! `wasm-skill.node`. The TypeScript in `lib` makes an API of this.

use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi_derive::napi;
use wasm_skill_bindings as shared;

#[napi]
pub struct Request(Option<shared::Request>);

#[napi]
impl Request {
    /// `deliver` gets each message on the event loop, which stays alive until the last.
    #[napi(constructor, catch_unwind)]
    pub fn new(handle: i64, operation: String, deliver: Function<String, ()>) -> napi::Result<Self> {
        let deliver = deliver.build_threadsafe_function::<String>().build()?;
        let sink = move |message| _ = deliver.call(message, ThreadsafeFunctionCallMode::NonBlocking);
        Ok(Self(Some(shared::Request::start(handle as u64, operation.as_bytes(), sink))))
    }

    #[napi]
    pub fn answer(&self, id: u32, answer: String) {
        self.0.iter().for_each(|request| request.answer(id, answer.as_bytes()));
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.iter().for_each(shared::Request::cancel);
    }

    /// The garbage collector does not know what this holds, and would take its time.
    #[napi]
    pub fn free(&mut self) {
        self.0 = None;
    }
}

/// For the few operations that wait for nothing, so that a constructor can make them.
#[napi(catch_unwind)]
pub fn run_now(handle: i64, operation: String) -> Option<String> {
    shared::QueuedRequest::start(handle as u64, operation.as_bytes()).next(std::time::Duration::MAX)
}

#[napi]
pub fn release(handle: i64) {
    shared::release(handle as u64);
}
