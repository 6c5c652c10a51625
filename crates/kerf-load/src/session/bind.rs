//! Decides what each symbol of an object means in a session, without changing the session.

use kerf_emit::elf::{Home, ObjectFile, Symbol, SymbolId};
use object::elf;
use smallvec::SmallVec;

use super::Resolve;
use super::symbols::{Kind, Symbols};
use crate::link::Binding;
use crate::thread_local::{self, Variable};
use crate::{Error, printable, process};

/// A definition that the session gains.
pub(super) struct Export {
    pub symbol: SymbolId,
    pub kind: Kind,
    /// The session's symbol that it redefines.
    pub replaces: Option<u32>,
}

#[derive(Default)]
pub(super) struct Bound {
    /// By symbol. A function that is redefinable and new is yet to be bound to an entry.
    pub bindings: Vec<Binding>,
    pub exports: Vec<Export>,
    /// The session's symbols that the object uses or redefines.
    pub mentions: SmallVec<[u32; 4]>,
}

impl Bound {
    pub fn new(
        object: &ObjectFile,
        known: &Symbols,
        is_redefinable: bool,
        resolve: &mut Resolve,
    ) -> Result<Self, Error> {
        let mut bound = Self { bindings: vec![Binding::Own; object.symbols.len()], ..Self::default() };
        for (index, symbol) in object.symbols.iter().enumerate() {
            let Some(symbol) = symbol.as_ref().filter(|symbol| is_shared(symbol)) else { continue };
            let (id, found) = (SymbolId::new(index), known.find(&symbol.name));
            let kind = match symbol.ty {
                elf::STT_TLS => Kind::ThreadLocal,
                elf::STT_FUNC if is_redefinable && !gives_way(symbol) => Kind::Redefinable,
                _ => Kind::Fixed,
            };
            match found {
                None if symbol.home == Home::Elsewhere => bound.bindings[index] = import(symbol, resolve)?,
                None => bound.exports.push(Export { symbol: id, kind, replaces: None }),
                Some(key) => {
                    if kind == Kind::Redefinable && known[key].kind == kind && symbol.home != Home::Elsewhere {
                        bound.exports.push(Export { symbol: id, kind, replaces: found });
                    } else if !gives_way(symbol) {
                        return Err(Error::Duplicate(printable(&symbol.name)));
                    }
                    bound.bindings[index] = bind_to(symbol, &known[key])?;
                    bound.mentions.push(key);
                }
            }
        }
        Ok(bound)
    }
}

/// Whether other modules can have the same symbol. One that is weak and hidden is a copy which code expects nearby.
fn is_shared(symbol: &Symbol) -> bool {
    let is_own_copy = symbol.binding == elf::STB_WEAK && symbol.other.visibility() == elf::STV_HIDDEN;
    symbol.home == Home::Elsewhere || symbol.binding != elf::STB_LOCAL && !is_own_copy
}

/// Whether an earlier definition counts in its place.
fn gives_way(symbol: &Symbol) -> bool {
    symbol.binding == elf::STB_WEAK || matches!(symbol.home, Home::Elsewhere | Home::Common(_))
}

fn bind_to(symbol: &Symbol, known: &super::symbols::Symbol) -> Result<Binding, Error> {
    match (symbol.ty == elf::STT_TLS, known.kind == Kind::ThreadLocal) {
        (false, false) => Ok(Binding::Address(known.address)),
        // SAFETY: the address of such a symbol is that of a slot, in a module that is loaded.
        (true, true) => Ok(Binding::Thread(unsafe { *(known.address as *const Variable) })),
        _ => {
            Err(Error::Unsupported(format!("`{}`, which is thread-local in one module only", printable(&symbol.name))))
        }
    }
}

fn import(symbol: &Symbol, resolve: &mut Resolve) -> Result<Binding, Error> {
    let name = String::from_utf8_lossy(&symbol.name);
    match &*name {
        _ if symbol.ty == elf::STT_TLS => {
            Err(Error::Unsupported(format!("`{name}`, a thread-local variable of another image")))
        }
        "__dso_handle" => Ok(Binding::Handle),
        "__tls_get_addr" => Ok(Binding::Address(thread_local::address as *const () as usize)),
        _ => match resolve(&name).map(|address| address as usize).or_else(|| process::find(&symbol.name)) {
            None if symbol.binding != elf::STB_WEAK => Err(Error::Undefined(name.into_owned())),
            address => Ok(Binding::Address(address.unwrap_or(0))),
        },
    }
}
