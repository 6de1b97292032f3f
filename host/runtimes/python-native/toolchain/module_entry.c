// The exported PyInit function of every module. It runs the module's constructors at its first import.
// The linker would otherwise have them run when the component starts, and some call Python before it is ready.

#define QUOTE(name) #name
#define EXPORT_AS(name) __attribute__((export_name(QUOTE(name))))

void __wasm_call_ctors(void);
void *MODULE_INIT(void);

EXPORT_AS(MODULE_INIT) void *construct_and_initialize(void) {
    static _Bool constructed;
    if (!constructed) {
        constructed = 1;
        __wasm_call_ctors();
    }
    return MODULE_INIT();
}
