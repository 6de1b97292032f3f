//! `wasm_skill._native`. The Python beside it makes an API of this.

use std::time::Duration;

use pyo3::prelude::*;
use wasm_skill_bindings as shared;

/// For a thread that waits.
#[pyclass(frozen)]
struct QueuedRequest(shared::QueuedRequest);

#[pymethods]
impl QueuedRequest {
    #[new]
    fn new(handle: u64, operation: &str) -> Self {
        Self(shared::QueuedRequest::start(handle, operation.as_bytes()))
    }

    fn next(&self, py: Python<'_>, milliseconds: u64) -> Option<String> {
        py.detach(|| self.0.next(Duration::from_millis(milliseconds)))
    }

    fn has_ended(&self) -> bool {
        self.0.request.has_ended()
    }

    fn answer(&self, id: u32, answer: &str) {
        self.0.request.answer(id, answer.as_bytes());
    }

    fn cancel(&self) {
        self.0.request.cancel();
    }
}

/// For an event loop. `deliver` hands it each message.
#[pyclass(frozen)]
struct Request(shared::Request);

#[pymethods]
impl Request {
    #[new]
    fn new(handle: u64, operation: &str, deliver: Py<PyAny>) -> Self {
        // This fails only once the loop or the interpreter has ended, and then nobody waits.
        let sink = move |message: String| _ = Python::try_attach(|py| drop(deliver.call1(py, (message,))));
        Self(shared::Request::start(handle, operation.as_bytes(), sink))
    }

    fn has_ended(&self) -> bool {
        self.0.has_ended()
    }

    fn answer(&self, id: u32, answer: &str) {
        self.0.answer(id, answer.as_bytes());
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pyfunction]
fn release(py: Python<'_>, handle: u64) {
    py.detach(|| shared::release(handle));
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{QueuedRequest, Request, release};
}
