//! The records of `call`, `invoke` and `callbr`.

use kerf_ir::{CallFlags, Flags};
use kerf_verdict::module::Bundle;

use super::attributes::AttributeList;
use super::body::Use;
use super::codes::{block, instruction};
use super::metadata::Node;
use super::stream::Record;
use super::types::FunctionType;
use super::{BodyReader, operators};
use crate::Result;
use crate::llvm::{Ty, convention_numbered, refused};
use crate::lower::{Argument, CallSite, Callee, Continuation, Intrinsic, Operand};

// The bits that share an operand with the convention of a `call`.
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const HAS_MATH_FLAGS: u64 = 1 << 17;
const CONVENTION_MASK: u64 = 0x3ff;

impl BodyReader<'_> {
    #[inline(never)]
    pub(super) fn call(&mut self, record: &mut Record) -> Result<Operand> {
        let (scope, position) = (self.scope, record.position);
        let (attributes, marker) = (scope.attributes.list(record.next()?, position)?, record.next()?);
        let (mut flags, mut math_flags) = (attributes.call_flags, Flags::empty());
        if record.code == instruction::CALL {
            flags.set(CallFlags::TAIL, marker & (TAIL | MUST_TAIL) != 0);
            flags.set(CallFlags::MUST_TAIL, marker & MUST_TAIL != 0);
            if marker & HAS_MATH_FLAGS != 0 {
                math_flags = operators::math_flags(record.next()?);
            }
        }
        let convention = if record.code == instruction::INVOKE { marker } else { marker >> 1 } & CONVENTION_MASK;
        self.destinations(record)?;
        let ty = scope.types.function(record.next()?, position)?;
        let target = self.typed_use(record)?;
        let callee = self.callee(target)?;
        if matches!(callee, Callee::Intrinsic(Intrinsic::Ignored)) && self.lowering.nodes.is_some() {
            self.debug_call(target.number, record)?;
        }
        if !self.bundles.is_empty() {
            self.check_bundles(&callee)?;
        }
        let metadata_text = self.arguments(record, ty, attributes)?;
        if let Callee::Assembly(_) | Callee::UnwindingAssembly(_) = callee {
            self.note_pointees(ty);
        }
        let site = CallSite {
            convention: convention_numbered(convention, position)?,
            result: (ty.result, attributes.of_result()),
            arguments: &self.arguments,
            fixed: ty.is_variadic.then_some(ty.parameters.len()),
            flags,
            math_flags,
            metadata_text: metadata_text.as_deref(),
            continuation: match (record.code, &self.labels[..]) {
                (instruction::INVOKE, &[normal, unwind]) => Continuation::Invoke { normal, unwind },
                (_, []) => Continuation::Next,
                (_, targets) => Continuation::Jumps(targets),
            },
        };
        self.lowering.call(callee, &site)
    }

    /// Until LLVM 14 only a pointer's own type said how large an operand of assembly in memory is.
    #[cold]
    fn note_pointees(&mut self, ty: &FunctionType) {
        for &(index, pointee) in &ty.pointees {
            let element = &mut self.arguments[index].attributes.element;
            *element = element.or(self.scope.types.get(pointee, self.position).ok());
        }
    }

    /// Judges the bundles that came before a call. A hint's bundles are hints too.
    fn check_bundles(&mut self, callee: &Callee) -> Result<()> {
        if matches!(callee, Callee::Intrinsic(Intrinsic::Ignored)) {
            self.bundles.clear();
            return Ok(());
        }
        let mut tags = Vec::new();
        self.scope.outline.records(block::BUNDLE_TAGS, |record| {
            tags.push(record.bytes());
            Ok(())
        })?;
        for bundle in self.bundles.drain(..) {
            Bundle::judge(tags.get(bundle as usize).map_or(&[], |tag| tag)).map_err(refused(self.position))?;
        }
        Ok(())
    }

    /// Fills [`BodyReader::labels`] with the blocks that the call may go on in.
    fn destinations(&mut self, record: &mut Record) -> Result<()> {
        self.labels.clear();
        if record.code != instruction::CALL {
            self.labels.push(self.label(record.next()?)?);
            for _ in 0..if record.code == instruction::INVOKE { 1 } else { record.next()? } {
                self.labels.push(self.label(record.next()?)?);
            }
        }
        Ok(())
    }

    fn callee(&mut self, callee: Use) -> Result<Callee> {
        if let Some(raw) = self.raw(callee.number) {
            if let Some(intrinsic) = raw.global().and_then(|global| self.scope.intrinsics[global.index()]) {
                return Ok(Callee::Intrinsic(intrinsic));
            }
            if let Some(assembly) = raw.assembly(self.position)? {
                return Ok(assembly);
            }
        }
        self.lower(callee).map(Callee::Address)
    }

    /// Fills [`BodyReader::arguments`], and gives the first string in those that are metadata.
    fn arguments(&mut self, record: &mut Record, ty: &FunctionType, list: &AttributeList) -> Result<Option<String>> {
        let mut text = None;
        self.arguments.clear();
        while self.arguments.len() < ty.parameters.len() || ty.is_variadic && !record.rest().is_empty() {
            let operand = match ty.parameters.get(self.arguments.len()) {
                Some(&Ty::METADATA) => {
                    let node = self.node(self.number(record)?);
                    let member = node.and_then(|node| self.node(node.members().first()?.checked_sub(1)?));
                    if let Some(Node::String(string)) = member.or(node) {
                        text.get_or_insert_with(|| String::from_utf8_lossy(string).into_owned());
                    }
                    Operand::without_value(Ty::METADATA)
                }
                Some(&ty) => self.value(record, ty)?,
                None => self.typed_value(record)?,
            };
            self.arguments.push(Argument { operand, attributes: list.of_parameter(self.arguments.len()) });
        }
        Ok(text)
    }
}
