// Kerf's C library. `cargo xtask header` generates this file.
//
// A function that can fail gives NULL if it succeeds, and else a message, which the caller frees with
// kerf_message_free. Threads may share a compiler or a session.

#ifndef KERF_H
#define KERF_H

#include <stddef.h>
#include <stdint.h>

// Compiles fastest, as `-O0` does.
#define KERF_QUICK 1

// The module's external functions can be replaced, and themselves replace those of earlier such modules.
#define KERF_REDEFINABLE 2

// Tells GDB of each module. Without it that is done only if a debugger is attached from the start.
#define KERF_DEBUGGER 4

// Names each function for perf, in `/tmp/perf-PID.map`.
#define KERF_PERF_MAP 8

// Makes code for a fixed address, and not position-independent code.
#define KERF_STATIC 16

// Compiles modules to ELF objects.
typedef struct KerfCompiler KerfCompiler;

// A session: modules in this process that can use the symbols of earlier ones.
typedef struct KerfJit KerfJit;

// An object file.
typedef struct {
  // Its bytes.
  uint8_t *bytes;
  // How many they are.
  size_t size;
} KerfObject;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Frees a message. NULL does no harm, here and in the other functions that free.
void kerf_message_free(char *message);

// Makes a compiler. `triple`, `processor` and `features` are as for llc. Each may be NULL, for that of the module or
// else the default. `flags` may have KERF_QUICK and KERF_STATIC.
char *kerf_compiler_new(const char *triple,
                        const char *processor,
                        const char *features,
                        uint32_t flags,
                        KerfCompiler **compiler);

// Frees a compiler.
void kerf_compiler_free(KerfCompiler *compiler);

// Compiles `size` bytes of LLVM's text or bitcode. The caller frees the object with kerf_object_free.
char *kerf_compile(const KerfCompiler *compiler, const void *source, size_t size, KerfObject *object);

// Frees an object's bytes.
void kerf_object_free(KerfObject object);

// Makes a session for this processor. `flags` may have KERF_DEBUGGER and KERF_PERF_MAP.
char *kerf_jit_new(uint32_t flags, KerfJit **jit);

// Runs the destructors of a session's modules, and frees them and it. No thread may be in their code.
void kerf_jit_free(KerfJit *jit);

// Gives later modules a function or variable of the host, under a name that is new to the session.
char *kerf_jit_define(const KerfJit *jit, const char *name, const void *address);

// Compiles `size` bytes of LLVM's text or bitcode, links them and runs their constructors. `flags` may have KERF_QUICK
// and KERF_REDEFINABLE. `id` gets a number for kerf_jit_remove, unless it is NULL.
char *kerf_jit_add(const KerfJit *jit, const void *source, size_t size, uint32_t flags, uint64_t *id);

// The address of a function or variable, or NULL if the session has none of that name.
void *kerf_jit_address(const KerfJit *jit, const char *name);

// Runs the destructors of `count` modules and frees them. It fails, and removes none, if another module needs them.
// No thread may be in their code, or use an address in them again.
char *kerf_jit_remove(const KerfJit *jit, const uint64_t *ids, size_t count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* KERF_H */
