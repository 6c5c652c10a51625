//! The syntax of attributes, calling conventions and instruction flags.

use kerf_ir::{CallingConvention, Flags, Passing};
use kerf_verdict::Ruling;
use kerf_verdict::module::{Attribute, Convention};

use super::Parser;
use super::lexer::{Kind, Lexer};
use crate::Result;
use crate::llvm::{
    FunctionAttributes, Meaning, Types, ValueAttributes, convention_named, convention_numbered, refused,
};

/// How the names of other targets' conventions start, if they do not end in `cc`.
const FOREIGN_CONVENTIONS: [&[u8]; 3] = [b"amdgpu_", b"ptx_", b"spir_"];

impl Lexer<'_> {
    /// Reads any wrapping, exactness and fast-math flags.
    #[inline]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = self.eat_known(flag_named) {
            flags |= flag;
        }
        flags
    }

    #[inline]
    pub(super) fn calling_convention(&mut self) -> Result<CallingConvention> {
        let (word, position) = (self.peek_word(), self.token.position);
        // Nearly always a type or an attribute comes next, and those are told by their length.
        if word.len() < "ghccc".len() && !word.starts_with(b"cc") {
            return Ok(CallingConvention::C);
        }
        if let Some(digits) = word.strip_prefix(b"cc").filter(|digits| digits.iter().all(u8::is_ascii_digit)) {
            self.advance();
            let joined = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
            return convention_numbered(joined.map_or_else(|| self.unsigned(), Ok)?, position);
        }
        let is_foreign = || FOREIGN_CONVENTIONS.iter().any(|start| word.starts_with(start));
        if Convention::find(word).is_none() && !word.ends_with(b"cc") && !is_foreign() {
            return Ok(CallingConvention::C);
        }
        self.advance();
        convention_named(word, position)
    }

    /// Reads `{ ... }`. Inside the braces any word is an attribute.
    pub(super) fn attribute_group(&mut self) -> Result<FunctionAttributes> {
        let mut attributes = FunctionAttributes::default();
        self.expect(Kind::LeftBrace)?;
        while !self.eat(Kind::RightBrace) {
            if !self.function_attribute(&mut attributes)? {
                let word = self.expect(Kind::Word)?.text;
                Attribute::judge(word).err().into_iter().for_each(|refusal| attributes.refuse(refusal));
                self.skip_attribute_argument()?;
            }
        }
        Ok(attributes)
    }

    /// Skips `(...)`, or in a group `=N`.
    fn skip_attribute_argument(&mut self) -> Result<()> {
        if self.eat(Kind::Equals) { self.unsigned().map(drop) } else { self.skip_arguments() }
    }

    /// Reads a function attribute that is a known word or a string, if one comes next.
    pub(super) fn function_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<bool> {
        if self.at(Kind::String) {
            let key = self.take().unescaped();
            let value =
                if self.eat(Kind::Equals) { self.expect(Kind::String)?.unescaped() } else { Default::default() };
            attributes.add_string(&key, &value);
            return Ok(true);
        }
        let word = self.peek_word();
        let Some(ruling) = self.eat_known(Attribute::find) else { return Ok(false) };
        match Attribute::settle(word, Some(ruling)).map(|attribute| attribute.map(Meaning::of)) {
            Ok(Some(meaning @ (Meaning::Align | Meaning::StackAlign))) => {
                self.eat(Kind::Equals);
                let is_own = matches!(meaning, Meaning::Align);
                *if is_own { &mut attributes.align } else { &mut attributes.info.stack_align } =
                    Some(self.alignment()?);
                return Ok(true);
            }
            Ok(Some(Meaning::Flags(flags))) => attributes.info.flags |= flags,
            Ok(Some(
                Meaning::Passing(_)
                | Meaning::ByValue
                | Meaning::ByReference
                | Meaning::ResultPointer
                | Meaning::Element,
            )) => attributes.refuse(Attribute::refusal(word, "only a value can have it")),
            Ok(None) => {}
            Err(refusal) => attributes.refuse(refusal),
        }
        self.skip_attribute_argument().map(|()| true)
    }
}

#[inline]
fn flag_named(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nuw" => Flags::NUW,
        b"nsw" | b"nusw" | b"inbounds" => Flags::NSW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"reassoc" => Flags::REASSOC,
        b"nnan" => Flags::NNAN,
        b"nsz" => Flags::NSZ,
        b"contract" => Flags::CONTRACT,
        b"fast" => Flags::REASSOC | Flags::NNAN | Flags::NSZ | Flags::CONTRACT,
        b"samesign" | b"ninf" | b"arcp" | b"afn" => Flags::empty(),
        _ => return None,
    })
}

impl Parser<'_> {
    /// Reads the attributes of a function or a call. A group that is not defined is empty, as it is to LLVM.
    pub fn function_attributes(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        loop {
            let position = self.tokens.token.position;
            if self.tokens.at(Kind::Hash)
                && let Some(number) = self.tokens.token.number()
            {
                if let Some(group) = self.scope.outline.groups.get(&number) {
                    group.check(position)?;
                    attributes.merge(group);
                }
                self.tokens.advance();
            } else if self.tokens.function_attribute(attributes)? {
                attributes.check(position)?;
            } else {
                return Ok(());
            }
        }
    }

    /// Reads the attributes of a parameter, an argument or a result.
    pub fn value_attributes(&mut self, types: &mut Types) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        loop {
            let (word, position) = (self.tokens.peek_word(), self.tokens.token.position);
            match self.tokens.eat_known(Attribute::find) {
                Some(Ruling::Ignore) => self.tokens.skip_arguments()?,
                Some(Ruling::Honour(attribute)) => self.value_attribute(attribute, &mut attributes, types)?,
                Some(Ruling::Refuse(reason)) => return Err(refused(position)(Attribute::refusal(word, reason))),
                None if self.tokens.at(Kind::String) => _ = self.tokens.function_attribute(&mut Default::default())?,
                None => return Ok(attributes),
            }
        }
    }

    /// Reads what follows the name of an attribute.
    fn value_attribute(&mut self, attribute: Attribute, of: &mut ValueAttributes, types: &mut Types) -> Result<()> {
        let mut type_argument = |parser: &mut Self| {
            parser.tokens.expect(Kind::LeftParen)?;
            let ty = parser.ty(types)?;
            parser.tokens.expect(Kind::RightParen).map(|_| Some(ty))
        };
        match Meaning::of(attribute) {
            Meaning::Align => of.align = Some(self.tokens.alignment()?),
            Meaning::StackAlign => of.stack_align = Some(self.tokens.alignment()?),
            Meaning::ByValue => of.by_value = type_argument(self)?,
            Meaning::ByReference => of.by_reference = type_argument(self)?,
            Meaning::ResultPointer => (of.passing, of.result) = (Passing::ResultPointer, type_argument(self)?),
            Meaning::Element => of.element = type_argument(self)?,
            Meaning::Passing(passing) => {
                of.passing = passing;
                self.tokens.skip_arguments()?;
            }
            Meaning::Flags(_) => {
                return crate::fail(self.tokens.token.position, "a function's attribute precedes this");
            }
        }
        Ok(())
    }
}
