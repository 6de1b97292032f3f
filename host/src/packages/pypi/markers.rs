//! What environment markers are compared with: the sandbox's Python, whichever one runs the installer.

use std::sync::LazyLock;

use pep508_rs::{MarkerEnvironment, MarkerEnvironmentBuilder};

pub(super) static GUEST: LazyLock<MarkerEnvironment> = LazyLock::new(|| {
    let values = MarkerEnvironmentBuilder {
        implementation_name: "cpython",
        implementation_version: "3.14.0",
        os_name: "posix",
        platform_machine: "wasm32",
        platform_python_implementation: "CPython",
        platform_release: "0.0.0",
        platform_system: "wasi",
        platform_version: "0.0.0",
        python_full_version: "3.14.0",
        python_version: "3.14",
        sys_platform: "wasi",
    };
    values.try_into().expect("the versions are valid")
});
