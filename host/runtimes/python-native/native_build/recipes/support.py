"""libsupport.a, from which each module takes a private setjmp and a private libc++ with exceptions.

The ziglang wheel is used only for its copy of LLVM's and wasi-libc's sources.
"""

from ..compiling import archive, includes, objects
from ..steps import Step
from ..workspace import PROJECT, Workspace
from .toolchain import TOOLCHAIN

ABI_FILES = """
    abort_message cxa_aux_runtime cxa_default_handlers cxa_demangle cxa_exception cxa_exception_storage cxa_guard
    cxa_handlers cxa_personality cxa_virtual fallback_malloc private_typeinfo stdlib_exception stdlib_stdexcept
    stdlib_typeinfo
""".split()
LIBCXX_FILES = """
    algorithm call_once chrono condition_variable condition_variable_destructor error_category exception functional
    future hash ios ios.instantiations iostream locale memory mutex mutex_destructor new new_handler new_helpers
    optional ostream stdexcept string system_error thread typeinfo variant vector verbose_abort
""".split()


def build(work: Workspace) -> None:
    llvm = work.source("ziglang") / "ziglang/lib"
    common = ["-Os", "-w", "-DNDEBUG", *includes(llvm / "libunwind/include")]
    c_files = [
        PROJECT / "toolchain/exception_tags.s",
        llvm / "libc/wasi/libc-top-half/musl/src/setjmp/wasm32/rt.c",
        llvm / "libunwind/src/Unwind-wasm.c",
    ]
    c_flags = [*common, "-fdeclspec", "-D__WASM_EXCEPTIONS__", "-D_LIBUNWIND_HIDE_SYMBOLS"]
    libcxx_flags = [
        *common,
        *("-std=c++23", "-D_LIBCPP_BUILDING_LIBRARY", "-DLIBCXX_BUILDING_LIBCXXABI"),
        "-DLIBC_NAMESPACE=__llvm_libc_common_utils",
        *includes(llvm / "libcxx/src", llvm / "libcxx/libc"),
    ]
    abi_flags = [*libcxx_flags, "-D_LIBCXXABI_BUILDING_LIBRARY", "-D_LIBCXXABI_HAS_NO_THREADS"]
    members = objects(work, "c", c_files, c_flags)
    members += objects(work, "abi", [llvm / f"libcxxabi/src/{name}.cpp" for name in ABI_FILES], abi_flags)
    members += objects(work, "libcxx", [llvm / f"libcxx/src/{name}.cpp" for name in LIBCXX_FILES], libcxx_flags)
    archive(work, "support", members)


SUPPORT = Step("support", build, needs=(TOOLCHAIN,), reads=("toolchain/exception_tags.s",))
