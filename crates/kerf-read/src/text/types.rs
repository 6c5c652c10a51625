//! The syntax of types.

use kerf_ir::{Position, Type};

use super::Parser;
use super::lexer::{Kind, Token};
use crate::llvm::{MAX_NESTING, Shape, Ty, Types};
use crate::{Result, fail};

impl<'s> Parser<'s> {
    /// Reads `type ...`, which reaches up to `end`.
    pub fn type_definition(&mut self, types: &mut Types, end: Position) -> Result<Ty> {
        self.tokens.expect_word("type")?;
        let ty = if self.tokens.eat_word("opaque") { Ty::OPAQUE } else { self.ty(types)? };
        self.expect_end(end).map(|()| ty)
    }

    #[inline]
    pub fn ty(&mut self, types: &mut Types) -> Result<Ty> {
        self.nested_type(types, 0)
    }

    fn nested_type(&mut self, types: &mut Types, depth: u32) -> Result<Ty> {
        let ty = match self.tokens.peek_word() {
            b"ptr" => {
                self.tokens.advance();
                return Ok(types.pointer(self.tokens.address_space()?.unwrap_or(0)));
            }
            b"i32" => Ty::number(Type::I32),
            b"i64" => Ty::number(Type::I64),
            b"i8" => Ty::I8,
            b"i1" => Ty::I1,
            b"void" => Ty::VOID,
            b"" => return self.compound_type(types, depth).and_then(|ty| self.or_pointer_to(ty, types)),
            word => self.rare_type(word)?,
        };
        self.tokens.advance();
        self.or_pointer_to(ty, types)
    }

    /// The type that has been read, unless it turns out to be what a typed pointer points to.
    #[inline(always)]
    fn or_pointer_to(&mut self, ty: Ty, types: &Types) -> Result<Ty> {
        match self.tokens.token.kind {
            Kind::Star | Kind::LeftParen => self.typed_pointer(ty, types),
            Kind::Word if self.tokens.token.text == b"addrspace" => self.typed_pointer(ty, types),
            _ => Ok(ty),
        }
    }

    /// Reads any number of `*`, each of which may follow a function's parameters and an address space.
    #[cold]
    fn typed_pointer(&mut self, mut ty: Ty, types: &Types) -> Result<Ty> {
        loop {
            let mut ahead = self.tokens.clone();
            ahead.skip_arguments()?;
            let space = ahead.address_space()?.unwrap_or(0);
            if !ahead.eat(Kind::Star) {
                return Ok(ty);
            }
            (self.tokens, self.pointee, ty) = (ahead, Some(ty), types.pointer(space));
        }
    }

    /// The names of the types that a definition holds, and does not just point to. It reaches up to `end`.
    pub fn held_types(mut self, end: Position) -> Vec<Token<'s>> {
        // Where the names of the latest type start, and those of each type that is still open.
        let (mut names, mut latest, mut open) = (Vec::new(), 0, Vec::new());
        while self.tokens.token.position < end {
            let token = self.tokens.take();
            match token.kind {
                Kind::Star => names.truncate(latest),
                Kind::LeftParen => open.push(latest),
                Kind::LeftBrace | Kind::LeftBracket | Kind::LeftAngle => open.push(names.len()),
                Kind::RightParen | Kind::RightBrace | Kind::RightBracket | Kind::RightAngle => {
                    latest = open.pop().unwrap_or(0);
                }
                Kind::Word if token.text == b"addrspace" => {}
                Kind::Local => {
                    latest = names.len();
                    names.push(token);
                }
                _ => latest = names.len(),
            }
        }
        names
    }

    #[inline(never)]
    fn rare_type(&self, word: &[u8]) -> Result<Ty> {
        Ok(match word {
            b"half" => Ty::number(Type::F16),
            b"bfloat" => Ty::number(Type::BF16),
            b"float" => Ty::number(Type::F32),
            b"double" => Ty::number(Type::F64),
            b"x86_fp80" => Ty::number(Type::F80),
            b"fp128" => Ty::number(Type::F128),
            b"metadata" => Ty::METADATA,
            b"token" => Ty::TOKEN,
            b"ppc_fp128" | b"x86_amx" | b"x86_mmx" | b"target" => {
                return self.tokens.token.fail("types are not supported");
            }
            [b'i', digits @ ..] if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) => {
                let append = |bits: u64, digit: &u8| bits.saturating_mul(10).saturating_add(u64::from(digit - b'0'));
                Ty::int(digits.iter().fold(0, append), self.tokens.token.position)?
            }
            _ => return self.tokens.expected("a type"),
        })
    }

    #[inline(never)]
    fn compound_type(&mut self, types: &mut Types, depth: u32) -> Result<Ty> {
        let position = self.tokens.token.position;
        if depth > MAX_NESTING {
            return fail(position, format_args!("types nest at most {MAX_NESTING} deep"));
        }
        let shape = if self.tokens.at(Kind::Local) {
            let name = self.tokens.take();
            return match self.scope.types.get(&name.name()) {
                Some(&ty) => Ok(ty),
                None => name.fail("is not a type of this module"),
            };
        } else if self.tokens.eat(Kind::LeftBracket) {
            let (count, element) = self.repeated_type(types, depth, Kind::RightBracket)?;
            Shape::Array { element, count }
        } else if self.tokens.eat(Kind::LeftBrace) {
            Shape::Struct { fields: self.field_types(types, depth)?, packed: false }
        } else if !self.tokens.eat(Kind::LeftAngle) {
            return self.tokens.expected("a type");
        } else if self.tokens.eat(Kind::LeftBrace) {
            let fields = self.field_types(types, depth)?;
            self.tokens.expect(Kind::RightAngle)?;
            Shape::Struct { fields, packed: true }
        } else {
            let scalable = self.tokens.eat_word("vscale");
            if scalable {
                self.tokens.expect_word("x")?;
            }
            let (lanes, element) = self.repeated_type(types, depth, Kind::RightAngle)?;
            return element.vector(lanes, scalable, position);
        };
        types.intern(shape, position)
    }

    /// Reads `N x T` and the closing bracket.
    fn repeated_type(&mut self, types: &mut Types, depth: u32, close: Kind) -> Result<(u64, Ty)> {
        let count = self.tokens.unsigned()?;
        self.tokens.expect_word("x")?;
        let element = self.nested_type(types, depth + 1)?;
        self.tokens.expect(close)?;
        Ok((count, element))
    }

    fn field_types(&mut self, types: &mut Types, depth: u32) -> Result<Vec<Ty>> {
        let mut fields = Vec::new();
        while self.tokens.has_item(fields.is_empty(), Kind::RightBrace)? {
            fields.push(self.nested_type(types, depth + 1)?);
        }
        Ok(fields)
    }
}
