//! What a component exports, and how JSON maps to its types. Nothing here needs an engine.

mod decode;
mod docs;
mod encode;
mod error;
mod exports;
mod flags;
mod function;
mod help;
mod lower;
mod schema;
#[cfg(test)]
mod tests;
mod types;

pub use error::ArgumentError;
pub(crate) use error::InterfaceError;
pub use function::Function;

/// The exports of one component.
#[derive(Debug, Default)]
pub(crate) struct Interface {
    functions: Vec<Function>,
    uncallable: Vec<String>,
    is_command: bool,
}

impl Interface {
    /// Reads the exports of a component, or of a preview 1 command, without looking at its code.
    ///
    /// Doc comments come from the WIT source that the component embeds, or else from `sidecar_wit`.
    pub(crate) fn read(component: &[u8], sidecar_wit: Option<&str>) -> Result<Self, InterfaceError> {
        exports::read(component, sidecar_wit)
    }

    /// The functions that can be called with JSON.
    pub(crate) fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// One sentence for each export that cannot be called, saying why.
    pub(crate) fn uncallable(&self) -> &[String] {
        &self.uncallable
    }

    /// Whether it runs as a command, with arguments and stdio.
    pub(crate) fn is_command(&self) -> bool {
        self.is_command
    }
}
