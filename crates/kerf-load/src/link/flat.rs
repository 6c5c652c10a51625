//! Links an object into one block of bytes, for an address in another process. Tests run the other hosts' code so.

use kerf_emit::elf::{Home, ObjectFile, SymbolId};
use kerf_target::ObjectFormat;

use super::{Addresses, Area, Binding, Linker, Memory, Placed};
use crate::host::Host;
use crate::{Error, printable};

/// The bytes of `object` for the address `start`, and the address of its symbol `entry`. `resolve` gives all symbols
/// that it lacks. Nothing runs its constructors or keeps its thread-local variables.
pub fn flatten(
    object: &ObjectFile,
    format: &'static ObjectFormat,
    start: usize,
    entry: &str,
    resolve: impl Fn(&str) -> Option<usize>,
) -> Result<(Vec<u8>, usize), Error> {
    let bindings = object.symbols.iter().map(|symbol| match symbol {
        Some(symbol) if symbol.home == Home::Elsewhere => {
            let name = printable(&symbol.name);
            resolve(&name).map(Binding::Address).ok_or(Error::Undefined(name))
        }
        _ => Ok(Binding::Own),
    });
    let linker = Linker { host: Host::new(format)?, object, bindings: &bindings.collect::<Result<Vec<_>, _>>()? };
    let layout = linker.lay_out(&[])?;
    let mut end = start;
    let addresses = Addresses(layout.sizes.map(|size| {
        let address = end.next_multiple_of(size.align.max(1));
        end = address + size.bytes;
        address
    }));
    let mut image = vec![0; end - start];
    let ranges = Area::ALL.map(|area| {
        let offset = addresses.start(area) - start;
        offset..offset + layout.sizes[area as usize].bytes
    });
    let bytes = image.get_disjoint_mut(ranges).expect("the areas follow one another");
    let placed = Placed { linker: &linker, layout: &layout, addresses };
    placed.write(&mut Memory { addresses, bytes }, 0)?;
    let mut symbols = object.symbols.iter();
    let index = symbols.position(|symbol| symbol.as_ref().is_some_and(|symbol| *symbol.name == *entry.as_bytes()));
    let address = index.and_then(|index| placed.address(SymbolId::new(index)));
    Ok((image, address.ok_or_else(|| Error::Undefined(entry.into()))?))
}
