"""Finds faults in a linked module that would otherwise show only as a trap in a user's script."""

from .wasm import RELOCATE, Module, Signature

I32 = b"\x7f"
LINKER_EXPORTS = {RELOCATE, "__wasm_call_ctors", "_initialize"}
# How many arguments Python passes to a method, by the METH_ flags of its calling convention.
METHOD_ARGUMENTS = {0x1: 2, 0x3: 3, 0x4: 2, 0x8: 2, 0x80: 3, 0x82: 4, 0x282: 5}
METH_CLASS_STATIC_OR_COEXIST = 0x70
METHOD_SIZE, PROPERTY_SIZE = 16, 20


def faults(name: str, binary: bytes) -> list[str]:
    module = Module(binary)
    return [f"{name}: {fault}" for fault in (*_stray_exports(name, module), *_wrong_signatures(module))]


def _stray_exports(name: str, module: Module) -> list[str]:
    """All exports join one namespace, where a stray one would replace a function of Python or of another module."""
    entry = "PyInit_" + name.rpartition(".")[2]
    differing = (set(module.exported_functions) - LINKER_EXPORTS) ^ {entry}
    return [f"it must export {entry} and no other function; see {export}" for export in sorted(differing)]


def _wrong_signatures(module: Module) -> list[str]:
    """C lets a function be cast to another signature, but WebAssembly traps when it is then called.

    The module has no symbols, so PyMethodDef and PyGetSetDef are known by their shape: a name, then a function.
    """
    found = []
    for address, signature in module.function_pointers.items():
        entry = address - 4
        if entry not in module.data_pointers or not (name := module.text(module.data_pointers[entry])).isidentifier():
            continue
        if signature[1] != I32:
            continue  # It returns no object, so this is some library's own table of names and functions.
        if arguments := _method_arguments(module, entry):
            if signature != _taking(arguments):
                found.append(f"the method {name} must take {arguments} arguments")
        elif _is_property(module, entry):
            setter = module.function_pointers.get(entry + 8, _taking(3))
            if (signature, setter) != (_taking(2), _taking(3)):
                found.append(f"the getter of {name} must take 2 arguments, and its setter 3")
    return found


def _taking(arguments: int) -> Signature:
    return I32 * arguments, I32


def _is_null(module: Module, address: int) -> bool:
    return not (address in module.data_pointers or address in module.function_pointers or module.word(address))


def _is_text_or_null(module: Module, address: int) -> bool:
    return address in module.data_pointers or _is_null(module, address)


def _method_arguments(module: Module, entry: int) -> int | None:
    flags, doc = entry + 8, entry + 12
    if flags in module.function_pointers or flags in module.data_pointers or not _is_text_or_null(module, doc):
        return None
    if not _is_text_or_null(module, entry + METHOD_SIZE):
        return None
    return METHOD_ARGUMENTS.get(module.word(flags) & ~METH_CLASS_STATIC_OR_COEXIST)


def _is_property(module: Module, entry: int) -> bool:
    """Whether entries of PyGetSetDef's shape run from here to an empty one."""
    while entry in module.data_pointers:
        setter, doc, closure = entry + 8, entry + 12, entry + 16
        if entry + 4 in module.data_pointers or closure in module.function_pointers:
            return False
        if not (setter in module.function_pointers or _is_null(module, setter)) or not _is_text_or_null(module, doc):
            return False
        entry += PROPERTY_SIZE
    return all(_is_null(module, address) for address in range(entry, entry + PROPERTY_SIZE, 4))
