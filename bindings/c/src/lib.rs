//! Kerf as a C library. The comments on public items become those of `include/kerf.h`.

#![expect(unsafe_code, reason = "C gives it pointers, and it runs the code that it has compiled")]
#![expect(clippy::missing_safety_doc, reason = "each function says what it takes, in the words of a C header")]

mod boundary;

use std::ffi::{CString, c_char, c_void};

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::jit::{Jit, Mode, ModuleId, Settings};
use kerf_codegen::{Compiler, Format, Options};

use boundary::{array, checked_flags, guard, optional_text, out, reference, text};

/// Compiles fastest, as `-O0` does.
pub const KERF_QUICK: u32 = 1;
/// The module's external functions can be replaced, and themselves replace those of earlier such modules.
pub const KERF_REDEFINABLE: u32 = 2;
/// Tells GDB of each module. Without it that is done only if a debugger is attached from the start.
pub const KERF_DEBUGGER: u32 = 4;
/// Names each function for perf, in `/tmp/perf-PID.map`.
pub const KERF_PERF_MAP: u32 = 8;
/// Makes code for a fixed address, and not position-independent code.
pub const KERF_STATIC: u32 = 16;

/// Compiles modules to ELF objects.
pub struct KerfCompiler(Compiler);

/// A session: modules in this process that can use the symbols of earlier ones.
pub struct KerfJit(Jit);

/// An object file.
#[repr(C)]
pub struct KerfObject {
    /// Its bytes.
    pub bytes: *mut u8,
    /// How many they are.
    pub size: usize,
}

/// Frees a message. NULL does no harm, here and in the other functions that free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_message_free(message: *mut c_char) {
    if !message.is_null() {
        // SAFETY: `guard` made it.
        drop(unsafe { CString::from_raw(message) });
    }
}

/// Makes a compiler. `triple`, `processor` and `features` are as for llc. Each may be NULL, for that of the module or
/// else the default. `flags` may have KERF_QUICK and KERF_STATIC.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_compiler_new(
    triple: *const c_char,
    processor: *const c_char,
    features: *const c_char,
    flags: u32,
    compiler: *mut *mut KerfCompiler,
) -> *mut c_char {
    // SAFETY: here and below, the caller gives what the header asks for.
    guard(|| unsafe {
        let (has, compiler) = (checked_flags(flags, KERF_QUICK | KERF_STATIC)?, out(compiler, "compiler")?);
        let options = Options {
            triple: optional_text(triple, "triple")?.map(Into::into),
            processor: optional_text(processor, "processor")?.map(Into::into),
            features: optional_text(features, "features")?.unwrap_or_default().into(),
            optimize: !has(KERF_QUICK),
            relocation_model: if has(KERF_STATIC) { RelocationModel::Static } else { RelocationModel::Pic },
            format: Format::Object,
            ..Options::default()
        };
        compiler.write(Box::into_raw(Box::new(KerfCompiler(Compiler::new(options)))));
        Ok(())
    })
}

/// Frees a compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_compiler_free(compiler: *mut KerfCompiler) {
    unsafe { free(compiler) }
}

/// Compiles `size` bytes of LLVM's text or bitcode. The caller frees the object with kerf_object_free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_compile(
    compiler: *const KerfCompiler,
    source: *const c_void,
    size: usize,
    object: *mut KerfObject,
) -> *mut c_char {
    guard(|| unsafe {
        let (source, object) = (array(source.cast(), size, "source")?, out(object, "object")?);
        let compiled = reference(compiler, "compiler")?.0.compile(source).and_then(|mut compiled| compiled.to_bytes());
        let bytes = Box::into_raw(compiled.map_err(|error| error.describe("<module>", source))?.into_boxed_slice());
        object.write(KerfObject { bytes: bytes.cast(), size: bytes.len() });
        Ok(())
    })
}

/// Frees an object's bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_object_free(object: KerfObject) {
    unsafe { free(std::ptr::slice_from_raw_parts_mut(object.bytes, object.size)) }
}

/// Makes a session for this processor. `flags` may have KERF_DEBUGGER and KERF_PERF_MAP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_jit_new(flags: u32, jit: *mut *mut KerfJit) -> *mut c_char {
    guard(|| unsafe {
        let (has, jit) = (checked_flags(flags, KERF_DEBUGGER | KERF_PERF_MAP)?, out(jit, "jit")?);
        let usual = Settings::default();
        let settings =
            Settings { debugger: usual.debugger || has(KERF_DEBUGGER), perf_map: has(KERF_PERF_MAP), ..usual };
        jit.write(Box::into_raw(Box::new(KerfJit(Jit::with_settings(settings)?))));
        Ok(())
    })
}

/// Runs the destructors of a session's modules, and frees them and it. No thread may be in their code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_jit_free(jit: *mut KerfJit) {
    unsafe { free(jit) }
}

/// Gives later modules a function or variable of the host, under a name that is new to the session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_jit_define(
    jit: *const KerfJit,
    name: *const c_char,
    address: *const c_void,
) -> *mut c_char {
    guard(|| unsafe { Ok(reference(jit, "jit")?.0.define(text(name, "name")?, address)?) })
}

/// Compiles `size` bytes of LLVM's text or bitcode, links them and runs their constructors. `flags` may have KERF_QUICK
/// and KERF_REDEFINABLE. `id` gets a number for kerf_jit_remove, unless it is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_jit_add(
    jit: *const KerfJit,
    source: *const c_void,
    size: usize,
    flags: u32,
    id: *mut u64,
) -> *mut c_char {
    guard(|| unsafe {
        let has = checked_flags(flags, KERF_QUICK | KERF_REDEFINABLE)?;
        let mode = Mode { optimize: !has(KERF_QUICK), redefinable: has(KERF_REDEFINABLE) };
        let added = reference(jit, "jit")?.0.add_with(array::<u8>(source.cast(), size, "source")?, mode)?;
        out(id, "id").into_iter().for_each(|id| id.write(added.to_bits()));
        Ok(())
    })
}

/// The address of a function or variable, or NULL if the session has none of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_jit_address(jit: *const KerfJit, name: *const c_char) -> *mut c_void {
    let mut address = None;
    unsafe {
        kerf_message_free(guard(|| {
            address = reference(jit, "jit")?.0.address(text(name, "name")?);
            Ok(())
        }));
    }
    address.unwrap_or_default().cast_mut()
}

/// Runs the destructors of `count` modules and frees them. It fails, and removes none, if another module needs them.
/// No thread may be in their code, or use an address in them again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kerf_jit_remove(jit: *const KerfJit, ids: *const u64, count: usize) -> *mut c_char {
    guard(|| unsafe {
        let modules: Vec<_> = array(ids, count, "ids")?.iter().copied().map(ModuleId::from_bits).collect();
        Ok(reference(jit, "jit")?.0.remove_together(&modules)?)
    })
}

/// Drops what this library has boxed, if anything.
unsafe fn free<T: ?Sized>(boxed: *mut T) {
    unsafe {
        kerf_message_free(guard(|| {
            drop((!boxed.is_null()).then(|| Box::from_raw(boxed)));
            Ok(())
        }));
    }
}
