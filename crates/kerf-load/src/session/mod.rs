//! Modules that see each other's symbols. The lock is never held while constructors or destructors run, so those may
//! use the session.

mod bind;
mod module;
mod symbols;

use std::cmp::Reverse;
use std::ffi::c_void;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kerf_emit::elf::ObjectFile;
use kerf_target::ObjectFormat;
use slab::Slab;

use crate::debugger::Registration;
use crate::heap::{Allocation, entries};
use crate::host::Host;
use crate::link::{self, Area, Binding, Linker, Placed};
use crate::thread_local::ThreadStorage;
use crate::{Error, perf, printable, process};
use bind::{Bound, Export};
use module::{Extras, Farewell, Module};
use symbols::{HOST, Kind, Name, Symbol, Symbols};

/// Gives the address of a symbol that a session lacks.
pub type Resolve<'r> = dyn FnMut(&str) -> Option<*const c_void> + 'r;

/// Who is told of the code.
#[derive(Clone, Copy, Debug)]
pub struct Tools {
    /// A debugger, through GDB's JIT interface.
    pub debugger: bool,
    /// `perf`, through `/tmp/perf-PID.map`.
    pub perf_map: bool,
}

/// A module of a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId {
    key: u32,
    serial: u32,
}

impl ModuleId {
    /// It as a number, which is never zero.
    pub fn to_bits(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.key)
    }

    /// The inverse of [`ModuleId::to_bits`].
    pub fn from_bits(bits: u64) -> Self {
        Self { key: bits as u32, serial: (bits >> 32) as u32 }
    }
}

#[derive(Default)]
struct State {
    symbols: Symbols,
    modules: Slab<Module>,
}

/// Modules in this process, with their symbols. Dropping it runs their destructors and frees them.
pub struct Session {
    host: Host,
    tools: Tools,
    /// The common entry that most unwind tables have.
    usual_common: Vec<u8>,
    state: Mutex<State>,
}

impl Session {
    /// `format` is that of the machine which this process runs on.
    pub fn new(format: &'static ObjectFormat, tools: Tools) -> Result<Self, Error> {
        let host = Host::new(format)?;
        let usual_common = link::usual_common(format.unwinding.expect("every host unwinds"));
        Ok(Self { host, tools, usual_common, state: Mutex::default() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives later modules a symbol.
    pub fn define(&self, name: &str, address: *const c_void) -> Result<(), Error> {
        let symbols = &mut self.state().symbols;
        if symbols.find(name.as_bytes()).is_some() {
            return Err(Error::Duplicate(name.into()));
        }
        let name = Name::new(name.as_bytes());
        symbols.insert(Symbol { name, address: address as usize, kind: Kind::Fixed, owner: HOST, mentions: 0 });
        Ok(())
    }

    /// The address of a symbol that is not thread-local.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        let symbols = &self.state().symbols;
        let symbol = &symbols[symbols.find(name.as_bytes())?];
        (symbol.kind != Kind::ThreadLocal).then_some(symbol.address as *const c_void)
    }

    /// Links `object` and runs its constructors. A symbol that it lacks is sought in the session, then asked of
    /// `resolve`, and then sought in the process. If it `is_redefinable`, its functions are reached through entries,
    /// and replace those of earlier such objects.
    ///
    /// # Safety
    ///
    /// This runs the object's code, and each symbol must suit the way the object uses it.
    pub unsafe fn load(
        &self,
        object: &ObjectFile,
        is_redefinable: bool,
        resolve: &mut Resolve,
    ) -> Result<ModuleId, Error> {
        if object.platform.machine != self.host.format.machine || object.platform.pointer_size != 8 {
            return Err(Error::Unsupported("code for another machine".into()));
        }
        let mut state = self.state();
        let mut bound = Bound::new(object, &state.symbols, is_redefinable, resolve)?;
        // SAFETY: as the caller promises.
        let linked = self.take_entries(&mut bound).and_then(|()| unsafe { self.link(&mut state, object, &bound) });
        let (id, constructors) = linked.inspect_err(|_| self.give_entries(&bound))?;
        drop(state);
        // SAFETY: as the caller promises.
        constructors.into_iter().for_each(|constructor| unsafe { process::call(constructor) });
        Ok(id)
    }

    fn take_entries(&self, bound: &mut Bound) -> Result<(), Error> {
        for export in bound.exports.iter().filter(|export| needs_entry(export)) {
            bound.bindings[export.symbol.index()] = Binding::Address(entries::take(self.host, &self.usual_common)?);
        }
        Ok(())
    }

    fn give_entries(&self, bound: &Bound) {
        for export in bound.exports.iter().filter(|export| needs_entry(export)) {
            if let Binding::Address(entry) = bound.bindings[export.symbol.index()] {
                entries::give(self.host, entry);
            }
        }
    }

    /// Gives the module and its constructors. The session changes only once nothing can fail.
    ///
    /// # Safety
    ///
    /// As for [`Session::load`].
    unsafe fn link(
        &self,
        state: &mut State,
        object: &ObjectFile,
        bound: &Bound,
    ) -> Result<(ModuleId, Vec<usize>), Error> {
        let linker = Linker { host: self.host, object, bindings: &bound.bindings };
        let (layout, mut extras) = (linker.lay_out(&self.usual_common)?, Extras::default());
        let (memory, placed) = Allocation::link(&linker, &layout, &self.usual_common, |placed| {
            let Some((offset, size)) = layout.thread_template else { return Ok(0) };
            let storage = ThreadStorage::new(placed.addresses.start(Area::Constants) + offset, size)?;
            Ok(std::ptr::from_ref::<ThreadStorage>(extras.thread_storage.insert(storage)) as usize)
        })?;
        let constructors = module::functions(placed, ".init_array");
        if !constructors.is_empty() && bound.exports.iter().any(|export| export.replaces.is_some()) {
            return Err(Error::Unsupported("a module that has constructors and redefines a function".into()));
        }
        if self.tools.perf_map {
            perf::record(placed).map_err(Error::PerfMap)?;
        }
        extras.registration = self.tools.debugger.then(|| Registration::new(placed));
        extras.farewell = Farewell::of(placed);

        let (key, serial, mut mentions) = (state.modules.vacant_key() as u32, next_serial(), bound.mentions.clone());
        // A resolver may call the module's new entries, and other threads call the old ones as soon as they change.
        self.redirect(placed, bound.exports.iter().filter(|export| needs_entry(export)));
        // SAFETY: as the caller promises.
        unsafe { module::choose_implementations(placed) };
        self.redirect(placed, bound.exports.iter().filter(|export| export.replaces.is_some()));
        for export in &bound.exports {
            match export.replaces {
                Some(symbol) => state.symbols[symbol].owner = key,
                None => mentions.push(state.symbols.insert(new_symbol(placed, export, key))),
            }
        }
        mentions.iter().for_each(|&symbol| state.symbols[symbol].mentions += 1);
        state.modules.insert(Module { serial, mentions, extras: extras.boxed(), _memory: memory });
        Ok((ModuleId { key, serial: serial.get() }, constructors))
    }

    fn redirect<'e>(&self, placed: Placed, exports: impl Iterator<Item = &'e Export>) {
        for export in exports {
            if let Some((entry, code)) = placed.address(export.symbol).zip(placed.definition(export.symbol)) {
                entries::redirect(self.host, entry, code);
            }
        }
    }

    /// Runs the destructors of some modules, and frees them. It fails, and changes nothing, if any other needs them.
    ///
    /// # Safety
    ///
    /// No thread is in their code, and none will use their addresses again.
    pub unsafe fn remove(&self, ids: &[ModuleId]) -> Result<(), Error> {
        let (mut modules, hidden) = self.state().detach(ids)?;
        // SAFETY: whoever loaded the modules vouched for their code.
        farewells(modules.iter_mut()).into_iter().for_each(|farewell| unsafe { farewell.run() });
        let symbols = &mut self.state().symbols;
        modules.iter().flat_map(|module| &module.mentions).for_each(|&symbol| symbols[symbol].mentions -= 1);
        hidden.into_iter().for_each(|symbol| self.release(&symbols.all.remove(symbol as usize)));
        Ok(())
    }

    fn release(&self, symbol: &Symbol) {
        if symbol.kind == Kind::Redefinable {
            entries::give(self.host, symbol.address);
        }
    }

    /// Runs the destructors that have not yet run, and leaves the modules in memory.
    ///
    /// # Safety
    ///
    /// No other thread removes a module meanwhile.
    pub unsafe fn run_destructors(&self) {
        let farewells = farewells(self.state().modules.iter_mut().map(|(_, module)| module));
        // SAFETY: whoever loaded the modules vouched for their code.
        farewells.into_iter().for_each(|farewell| unsafe { farewell.run() });
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: nothing else has the session.
        unsafe { self.run_destructors() };
        self.state().symbols.all.iter().for_each(|(_, symbol)| self.release(symbol));
    }
}

impl State {
    /// Takes modules out, and hides the symbols that go with them. What they use stays counted.
    fn detach(&mut self, ids: &[ModuleId]) -> Result<(Vec<Module>, Vec<u32>), Error> {
        let is_live =
            |id: &ModuleId| self.modules.get(id.key as usize).is_some_and(|own| own.serial.get() == id.serial);
        if !ids.iter().all(is_live) {
            return Err(Error::NoSuchModule);
        }
        let mut keys: Vec<_> = ids.iter().map(|id| id.key).collect();
        keys.sort_unstable();
        keys.dedup();
        let mentions = keys.iter().flat_map(|&key| &self.modules[key as usize].mentions);
        let mut own: Vec<_> =
            mentions.copied().filter(|&key| keys.binary_search(&self.symbols[key].owner).is_ok()).collect();
        own.sort_unstable();
        let mut counted =
            own.chunk_by(|first, second| first == second).map(|same| (&self.symbols[same[0]], same.len()));
        if let Some((symbol, _)) = counted.find(|(symbol, count)| symbol.mentions as usize > *count) {
            return Err(Error::InUse(printable(symbol.name.bytes())));
        }
        own.dedup();
        own.iter().for_each(|&symbol| self.symbols.hide(symbol));
        Ok((keys.into_iter().map(|key| self.modules.remove(key as usize)).collect(), own))
    }
}

fn needs_entry(export: &Export) -> bool {
    export.kind == Kind::Redefinable && export.replaces.is_none()
}

fn new_symbol(placed: Placed, export: &Export, owner: u32) -> Symbol {
    let name = &placed.linker.object.symbols[export.symbol.index()].as_ref().expect("an export has a symbol").name;
    let address =
        if export.kind == Kind::ThreadLocal { placed.slot(export.symbol) } else { placed.address(export.symbol) };
    Symbol { name: Name::new(name), address: address.unwrap_or(0), kind: export.kind, owner, mentions: 0 }
}

/// Serials are shared by all sessions, so that one does not take another's module for its own.
fn next_serial() -> NonZeroU32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    std::iter::repeat_with(|| LAST.fetch_add(1, Relaxed)).find_map(NonZeroU32::new).expect("the numbers never end")
}

/// Takes what is left to run of some modules, the latest first.
fn farewells<'m>(modules: impl Iterator<Item = &'m mut Module>) -> Vec<Farewell> {
    let take = |module: &mut Module| Some((module.serial, std::mem::take(&mut module.extras.as_mut()?.farewell)));
    let mut farewells: Vec<_> = modules.filter_map(take).collect();
    farewells.sort_unstable_by_key(|&(serial, _)| Reverse(serial));
    farewells.into_iter().map(|(_, farewell)| farewell).collect()
}
