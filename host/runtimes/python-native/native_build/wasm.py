"""Reads what the build's checks need from a position-independent module, as wasm-ld writes it."""

TYPES, IMPORTS, FUNCTIONS, EXPORTS, ELEMENTS, CODE, DATA = 1, 2, 3, 7, 9, 10, 11
FUNCTION, TABLE, MEMORY, GLOBAL = 0, 1, 2, 3
END, GLOBAL_GET, I32_STORE, I32_CONST, I32_ADD = 0x0B, 0x23, 0x36, 0x41, 0x6A
RELOCATE = "__wasm_apply_data_relocs"

# The types of the parameters and of the results.
Signature = tuple[bytes, bytes]


class Reader:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.position = 0

    def byte(self) -> int:
        self.position += 1
        return self.data[self.position - 1]

    def number(self) -> int:
        value = shift = 0
        while (byte := self.byte()) >= 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def sized(self) -> bytes:
        size = self.number()
        self.position += size
        return self.data[self.position - size : self.position]

    def entries(self) -> range:
        return range(self.number())

    def skip_limits(self) -> None:
        has_maximum = self.byte() & 1
        for _ in range(1 + has_maximum):
            self.number()

    def skip_segment_start(self) -> None:
        """Flags, then `global.get BASE` and `end`."""
        for _ in range(4):
            self.number()


class Module:
    def __init__(self, binary: bytes) -> None:
        self._sections: dict[int, bytes] = {}
        reader = Reader(binary[8:])
        while reader.position < len(reader.data):
            section = reader.byte()
            self._sections[section] = reader.sized()

        self._globals: list[str] = []
        self._imported_functions = 0
        self._signatures: list[Signature] = []
        self._read_declarations()
        self.exported_functions = self._read_exports()
        self.data = self._read_data()
        # For each address in `data` that holds a pointer, what it points to.
        self.data_pointers: dict[int, int] = {}
        self.function_pointers: dict[int, Signature] = {}
        self._read_relocations()

    def _section(self, section: int) -> Reader:
        return Reader(self._sections.get(section, b"\0"))

    def _read_declarations(self) -> None:
        reader = self._section(TYPES)
        types = []
        for _ in reader.entries():
            reader.byte()
            types.append((reader.sized(), reader.sized()))

        reader = self._section(IMPORTS)
        for _ in reader.entries():
            _module, name, kind = reader.sized(), reader.sized().decode(), reader.byte()
            if kind == FUNCTION:
                self._signatures.append(types[reader.number()])
            elif kind == GLOBAL:
                self._globals.append(name)
                reader.position += 2
            elif kind == TABLE:
                reader.byte()
                reader.skip_limits()
            elif kind == MEMORY:
                reader.skip_limits()
        self._imported_functions = len(self._signatures)

        reader = self._section(FUNCTIONS)
        self._signatures += [types[reader.number()] for _ in reader.entries()]

    def _read_exports(self) -> dict[str, int]:
        reader = self._section(EXPORTS)
        exports = [(reader.sized().decode(), reader.byte(), reader.number()) for _ in reader.entries()]
        return {name: index for name, kind, index in exports if kind == FUNCTION}

    def _read_data(self) -> bytes:
        reader = self._section(DATA)
        if not reader.entries():
            return b""
        reader.skip_segment_start()
        return reader.sized()

    def _read_table(self) -> list[Signature]:
        reader = self._section(ELEMENTS)
        if not reader.entries():
            return []
        reader.skip_segment_start()
        return [self._signatures[reader.number()] for _ in reader.entries()]

    def _read_relocations(self) -> None:
        if RELOCATE not in self.exported_functions:
            return
        code = self._section(CODE)
        bodies = [code.sized() for _ in code.entries()]
        body = Reader(bodies[self.exported_functions[RELOCATE] - self._imported_functions][1:])
        table = self._read_table()

        # The function is a run of `store(__memory_base + address, base + offset)`.
        constants: list[int] = []
        base = ""
        while (instruction := body.byte()) != END:
            if instruction == I32_CONST:
                constants.append(body.number())
            elif instruction == GLOBAL_GET:
                index = body.number()
                base = self._globals[index] if index < len(self._globals) else ""
            elif instruction == I32_STORE:
                body.position += 2
                if base == "__memory_base":
                    self.data_pointers[constants[0]] = constants[1]
                elif base == "__table_base":
                    self.function_pointers[constants[0]] = table[constants[1]]
                constants = []
            elif instruction != I32_ADD:
                raise ValueError(f"{RELOCATE} holds the unexpected instruction {instruction:#x}")

    def word(self, address: int) -> int:
        return int.from_bytes(self.data[address : address + 4], "little")

    def text(self, address: int) -> str:
        return self.data[address : address + 200].partition(b"\0")[0].decode(errors="replace")
