//! The syntax of attributes, calling conventions and instruction flags.

use kerf_ir::{CallingConvention, Flags, FunctionFlags, Passing};

use super::Parser;
use super::lexer::{Kind, Lexer};
use crate::Result;
use crate::llvm::{FunctionAttributes, Types, ValueAttributes};

/// What a function attribute means to the code generator, if the word is one.
fn function_attribute(word: &[u8]) -> Option<FunctionFlags> {
    Some(match word {
        b"nounwind" => FunctionFlags::NO_UNWIND,
        b"uwtable" => FunctionFlags::UNWIND_TABLE,
        b"noreturn" => FunctionFlags::NO_RETURN,
        b"cold" => FunctionFlags::COLD,
        b"optsize" | b"minsize" => FunctionFlags::SMALL,
        b"optnone" => FunctionFlags::UNOPTIMIZED,
        b"naked" => FunctionFlags::NAKED,
        b"noredzone" => FunctionFlags::NO_RED_ZONE,
        b"nonlazybind" => FunctionFlags::NON_LAZY_BIND,
        b"returns_twice" => FunctionFlags::RETURNS_TWICE,
        b"nocf_check" => FunctionFlags::UNMARKED_ENTRY,
        b"strictfp" => FunctionFlags::STRICT_FLOAT,
        b"noimplicitfloat" => FunctionFlags::NO_IMPLICIT_FLOAT,
        b"ssp" | b"sspstrong" => FunctionFlags::PROTECT_STACK,
        b"sspreq" => FunctionFlags::ALWAYS_PROTECT_STACK,
        _ if is_function_hint(word) => FunctionFlags::empty(),
        _ => return None,
    })
}

/// Whether the word is an attribute of a function that has no bearing on code.
fn is_function_hint(word: &[u8]) -> bool {
    matches!(word, b"allockind" | b"allocsize" | b"alwaysinline" | b"argmemonly" | b"builtin" | b"convergent")
        || matches!(word, b"hot" | b"inaccessiblememonly" | b"inaccessiblemem_or_argmemonly" | b"inlinehint")
        || matches!(word, b"jumptable" | b"memory" | b"mustprogress" | b"nobuiltin" | b"nocallback" | b"nocf_check")
        || matches!(word, b"nocreateundeforpoison" | b"nodivergencesource" | b"noduplicate" | b"nofree" | b"noinline")
        || matches!(word, b"noimplicitfloat" | b"nomerge" | b"nooutline" | b"noprofile" | b"norecurse" | b"nosync")
        || matches!(word, b"null_pointer_is_valid" | b"optdebug" | b"optforfuzzing" | b"readnone" | b"readonly")
        || matches!(word, b"skipprofile" | b"speculatable" | b"strictfp" | b"vscale_range" | b"willreturn")
        || matches!(word, b"writeonly" | b"disable_sanitizer_instrumentation")
        || word.starts_with(b"sanitize_")
        || word.starts_with(b"nosanitize_")
}

/// Whether the word is an attribute of a value that has no bearing on code.
#[inline]
fn is_value_hint(word: &[u8]) -> bool {
    matches!(word, b"noundef" | b"nonnull" | b"noalias" | b"nocapture" | b"captures" | b"nofree" | b"returned")
        || matches!(word, b"dereferenceable" | b"dereferenceable_or_null" | b"range" | b"nofpclass" | b"initializes")
        || matches!(
            word,
            b"readonly" | b"readnone" | b"writeonly" | b"writable" | b"dead_on_unwind" | b"dead_on_return"
        )
        || matches!(word, b"immarg" | b"byref" | b"allocalign" | b"allocptr" | b"inreg" | b"noext")
}

impl<'a> Lexer<'a> {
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
        let convention = match self.peek_word() {
            b"fastcc" => CallingConvention::Fast,
            b"x86_64_sysvcc" => CallingConvention::C,
            b"cc" => return self.numbered_convention(),
            word if word.ends_with(b"cc") || word.ends_with(b"_pcs") => {
                match str::from_utf8(word).ok().and_then(CallingConvention::from_name) {
                    Some(convention) => convention,
                    None => return self.token.fail("is not a calling convention that Kerf has"),
                }
            }
            _ => return Ok(CallingConvention::C),
        };
        self.advance();
        Ok(convention)
    }

    fn numbered_convention(&mut self) -> Result<CallingConvention> {
        self.advance();
        let token = self.token;
        crate::llvm::convention_numbered(self.unsigned()?)
            .map_or_else(|| token.fail("is not a calling convention that Kerf has"), Ok)
    }

    /// Reads `{ ... }`. Inside the braces any word is an attribute, so those of later versions are dropped.
    pub(super) fn attribute_group(&mut self) -> Result<FunctionAttributes<'a>> {
        let mut attributes = FunctionAttributes::default();
        self.expect(Kind::LeftBrace)?;
        while !self.eat(Kind::RightBrace) {
            if self.eat_word("align") {
                self.eat(Kind::Equals);
                attributes.align = Some(self.alignment()?);
            } else if !self.function_attribute(&mut attributes)? {
                self.expect(Kind::Word)?;
                self.skip_arguments()?;
            } else if self.eat(Kind::Equals) {
                self.unsigned()?;
            }
        }
        Ok(attributes)
    }

    /// Reads a function attribute that is a known word or a string, if one comes next.
    pub(super) fn function_attribute(&mut self, attributes: &mut FunctionAttributes<'a>) -> Result<bool> {
        attributes.no_builtin |= self.peek_word() == b"nobuiltin";
        if self.eat_word("alignstack") {
            self.eat(Kind::Equals);
            attributes.stack_align = Some(self.alignment()?);
        } else if let Some(flags) = self.eat_known(function_attribute) {
            attributes.flags |= flags;
            self.skip_arguments()?;
        } else if self.at(Kind::String) {
            let key = self.take().text;
            let value = if self.eat(Kind::Equals) { self.expect(Kind::String)?.text } else { &[] };
            attributes.add_string(key, str::from_utf8(value).unwrap_or_default());
        } else {
            return Ok(false);
        }
        Ok(true)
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

impl<'s> Parser<'s> {
    /// Reads the attributes of a function or a call. A group that is not defined is empty, as it is to LLVM.
    pub fn function_attributes(&mut self, attributes: &mut FunctionAttributes<'s>) -> Result<()> {
        loop {
            if self.tokens.at(Kind::Hash)
                && let Some(number) = self.tokens.token.number()
            {
                self.scope.outline.groups.get(&number).inspect(|group| attributes.merge(group));
                self.tokens.advance();
            } else if !self.tokens.function_attribute(attributes)? {
                return Ok(());
            }
        }
    }

    /// Reads the attributes of a parameter, an argument or a result.
    pub fn value_attributes(&mut self, types: &mut Types) -> Result<ValueAttributes> {
        let mut attributes = ValueAttributes::default();
        loop {
            match self.tokens.peek_word() {
                b"" if self.tokens.at(Kind::String) => {
                    _ = self.tokens.function_attribute(&mut FunctionAttributes::default())?
                }
                b"" => return Ok(attributes),
                word if is_value_hint(word) => {
                    self.tokens.advance();
                    self.tokens.skip_arguments()?;
                }
                word @ (b"align" | b"alignstack") => {
                    self.tokens.advance();
                    let field = if word == b"align" { &mut attributes.align } else { &mut attributes.stack_align };
                    *field = Some(self.tokens.alignment()?);
                }
                word @ (b"byval" | b"elementtype") => {
                    self.tokens.advance();
                    self.tokens.expect(Kind::LeftParen)?;
                    let field = if word == b"byval" { &mut attributes.by_value } else { &mut attributes.element };
                    *field = Some(self.ty(types)?);
                    self.tokens.expect(Kind::RightParen)?;
                }
                b"inalloca" | b"preallocated" | b"swiftself" | b"swiftasync" | b"swifterror" => {
                    return self.tokens.token.fail("arguments are not supported");
                }
                _ => {
                    let Some(passing) = self.tokens.eat_known(passing_named) else { return Ok(attributes) };
                    attributes.passing = passing;
                    self.tokens.skip_arguments()?;
                }
            }
        }
    }
}

fn passing_named(word: &[u8]) -> Option<Passing> {
    match word {
        b"zeroext" => Some(Passing::ZeroExtend),
        b"signext" => Some(Passing::SignExtend),
        b"sret" => Some(Passing::ResultPointer),
        b"nest" => Some(Passing::Nest),
        _ => None,
    }
}
