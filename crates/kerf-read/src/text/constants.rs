//! The syntax of constants. Each is checked against the type that is written before it.

use kerf_ir::{Float, FloatPredicate, IntPredicate, MAX_INTEGER_BITS, Op};
use num_bigint::{BigInt, BigUint};

use super::Parser;
use super::instructions::binary_named;
use super::lexer::{Kind, Lexer, Token};
use crate::llvm::{Cast, Constant, MAX_NESTING, Operator, Shape, Ty, Types};
use crate::{Result, fail};

/// A literal with more digits than this has more bits than any integer.
const MOST_DIGITS: usize = MAX_INTEGER_BITS as usize / 3;

impl<'a> Lexer<'a> {
    /// Reads `(@function, %block)`.
    pub(super) fn block_address(&mut self) -> Result<(Token<'a>, Token<'a>)> {
        self.expect(Kind::LeftParen)?;
        let function = self.expect(Kind::Global)?;
        self.expect(Kind::Comma)?;
        let block = self.expect(Kind::Local)?;
        self.expect(Kind::RightParen)?;
        Ok((function, block))
    }
}

impl Token<'_> {
    /// The value of an integer literal that has few digits.
    #[inline]
    pub fn small_integer(&self) -> Option<i64> {
        let magnitude = self.number().filter(|_| self.kind == Kind::Integer)? as i64;
        Some(if self.text[0] == b'-' { -magnitude } else { magnitude })
    }
}

pub(super) fn cast_named(word: &[u8]) -> Option<Cast> {
    Some(match word {
        b"zext" => Cast::Convert(Op::ZExt),
        b"sext" => Cast::Convert(Op::SExt),
        b"trunc" => Cast::Convert(Op::Trunc),
        b"fptrunc" => Cast::Convert(Op::FpTrunc),
        b"fpext" => Cast::Convert(Op::FpExt),
        b"fptoui" => Cast::Convert(Op::FpToUi),
        b"fptosi" => Cast::Convert(Op::FpToSi),
        b"uitofp" => Cast::Convert(Op::UiToFp),
        b"sitofp" => Cast::Convert(Op::SiToFp),
        b"bitcast" => Cast::Bitcast,
        b"ptrtoint" | b"ptrtoaddr" => Cast::PointerToInt,
        b"inttoptr" => Cast::IntToPointer,
        b"addrspacecast" => Cast::AddressSpace,
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn typed_constant(&mut self, types: &mut Types) -> Result<(Ty, Constant)> {
        let ty = self.ty(types)?;
        Ok((ty, self.constant(ty, types)?))
    }

    pub fn constant(&mut self, ty: Ty, types: &mut Types) -> Result<Constant> {
        self.nested_constant(ty, types, 0)
    }

    fn nested_constant(&mut self, ty: Ty, types: &mut Types, depth: u32) -> Result<Constant> {
        if depth > MAX_NESTING {
            return fail(self.tokens.token.position, format_args!("constants nest at most {MAX_NESTING} deep"));
        }
        match self.tokens.token.kind {
            Kind::LeftBracket | Kind::LeftBrace | Kind::LeftAngle => self.members(ty, types, depth),
            Kind::Word if self.tokens.token.text == b"splat" => self.splat(ty, types, depth),
            _ => match self.tokens.eat_known(operator_named) {
                Some(operator) => self.expression(operator, ty, types, depth),
                None => self.literal(ty, types),
            },
        }
    }

    /// Reads a type that must be `expected`, and a constant of it.
    fn member(&mut self, expected: Ty, types: &mut Types, depth: u32) -> Result<Constant> {
        let (position, ty) = (self.tokens.token.position, self.ty(types)?);
        types.expect(ty, expected, position)?;
        self.nested_constant(ty, types, depth + 1)
    }

    #[cold]
    fn not_of_type<T>(&self, ty: Ty, types: &Types) -> Result<T> {
        self.tokens.expected(format_args!("a value of type `{}`", types.describe(ty)))
    }

    #[inline(never)]
    fn literal(&mut self, ty: Ty, types: &Types) -> Result<Constant> {
        let token = self.tokens.token;
        let is_scalar = !ty.leaf.is_vector();
        let (is_integer, is_pointer) = (is_scalar && ty.is_int(), is_scalar && ty.is_pointer());
        let constant = match (token.kind, token.text) {
            (Kind::Integer, _) | (Kind::Word, [b'u' | b's', b'0', b'x', ..]) if is_integer => integer(&token, ty)?,
            (Kind::Float, _) if is_scalar && let Some(format) = ty.leaf.format() => match float(token.text, format) {
                Some(constant) => constant,
                None => return token.fail(format_args!("is not exactly a value of type `{}`", types.describe(ty))),
            },
            (Kind::Word, b"true") if ty == Ty::I1 => Constant::Small(1),
            (Kind::Word, b"false") if ty == Ty::I1 => Constant::Zero,
            (Kind::Word, b"null") if is_pointer => Constant::Zero,
            (Kind::Word, b"none") if ty == Ty::TOKEN => Constant::Zero,
            (Kind::Word, b"zeroinitializer") if ty != Ty::VOID => Constant::Zero,
            (Kind::Word, b"undef" | b"poison") if ty != Ty::VOID => Constant::Undef,
            (Kind::Word, b"c") => return self.bytes(ty, types),
            (Kind::Global, _) | (Kind::Word, b"blockaddress" | b"dso_local_equivalent" | b"no_cfi") if is_pointer => {
                return self.address();
            }
            _ => return self.not_of_type(ty, types),
        };
        self.tokens.advance();
        Ok(constant)
    }

    fn address(&mut self) -> Result<Constant> {
        if self.tokens.eat_word("blockaddress") {
            let (function, block) = self.tokens.block_address()?;
            return match self.scope.labels.get(&(self.scope.global(&function)?, block.name())) {
                Some(&label) => Ok(Constant::Global(label)),
                None => fail(block.position, "a `blockaddress` cannot stand here"),
            };
        }
        self.tokens.eat(Kind::Word);
        self.scope.global(&self.tokens.expect(Kind::Global)?).map(Constant::Global)
    }

    fn bytes(&mut self, ty: Ty, types: &Types) -> Result<Constant> {
        let position = self.tokens.take().position;
        let bytes = self.tokens.expect(Kind::String)?.unescaped();
        if types.shape(ty) != Some(&Shape::Array { element: Ty::I8, count: bytes.len() as u64 }) {
            return fail(position, format_args!("a string of {} bytes is no `{}`", bytes.len(), types.describe(ty)));
        }
        Ok(Constant::Bytes(bytes.into_owned()))
    }

    fn splat(&mut self, ty: Ty, types: &mut Types, depth: u32) -> Result<Constant> {
        if !ty.leaf.is_vector() {
            return self.not_of_type(ty, types);
        }
        self.tokens.advance();
        self.tokens.expect(Kind::LeftParen)?;
        let lane = self.member(ty.element(), types, depth)?;
        self.tokens.expect(Kind::RightParen)?;
        Ok(Constant::Splat(Box::new(lane)))
    }

    fn members(&mut self, ty: Ty, types: &mut Types, depth: u32) -> Result<Constant> {
        let position = self.tokens.token.position;
        let is_packed = matches!(types.shape(ty), Some(Shape::Struct { packed: true, .. }));
        let (open, close, count) = match types.shape(ty) {
            Some(&Shape::Array { count, .. }) => (Kind::LeftBracket, Kind::RightBracket, count),
            Some(Shape::Struct { fields, .. }) => (Kind::LeftBrace, Kind::RightBrace, fields.len() as u64),
            None if ty.leaf.is_vector() && !ty.leaf.is_scalable() => {
                (Kind::LeftAngle, Kind::RightAngle, ty.leaf.lanes().into())
            }
            None => return self.not_of_type(ty, types),
        };
        if is_packed && !self.tokens.eat(Kind::LeftAngle) || !self.tokens.eat(open) {
            return self.not_of_type(ty, types);
        }
        let mut members = Vec::new();
        while self.tokens.has_item(members.is_empty(), close)? {
            if members.len() as u64 == count {
                return fail(
                    self.tokens.token.position,
                    format_args!("`{}` has only {count} members", types.describe(ty)),
                );
            }
            let expected = types.member(ty, members.len() as u64).map_or(ty.element(), |member| member.ty);
            members.push(self.member(expected, types, depth)?);
        }
        if is_packed {
            self.tokens.expect(Kind::RightAngle)?;
        }
        if members.len() as u64 != count {
            return fail(position, format_args!("`{}` has {count} members, not {}", types.describe(ty), members.len()));
        }
        Ok(Constant::Members(members))
    }

    fn expression(&mut self, mut operator: Operator, ty: Ty, types: &mut Types, depth: u32) -> Result<Constant> {
        let position = self.tokens.token.position;
        self.tokens.flags();
        match &mut operator {
            Operator::Compare(predicate) => {
                *predicate = self.tokens.variant(IntPredicate::from_name, "a comparison")?
            }
            Operator::CompareFloats(predicate) => {
                *predicate = self.tokens.variant(FloatPredicate::from_name, "a comparison")?
            }
            _ if self.tokens.eat_word("inrange") => self.tokens.skip_arguments()?,
            _ => {}
        }
        self.tokens.expect(Kind::LeftParen)?;
        if let Operator::ElementPointer(source) = &mut operator {
            *source = self.ty(types)?;
            self.tokens.expect(Kind::Comma)?;
        }
        let mut operands = Vec::new();
        while operands.is_empty() || self.tokens.eat(Kind::Comma) {
            // Until LLVM 19 it marked an index.
            self.tokens.eat_word("inrange");
            let ty = self.ty(types)?;
            operands.push((ty, self.nested_constant(ty, types, depth + 1)?));
        }
        if let Operator::Cast(_) = operator {
            self.tokens.expect_word("to")?;
            let (position, result) = (self.tokens.token.position, self.ty(types)?);
            types.expect(result, ty, position)?;
        }
        self.tokens.expect(Kind::RightParen)?;
        operator.apply(operands, ty).map_or_else(
            || fail(position, format_args!("these operands cannot give a value of type `{}`", types.describe(ty))),
            Ok,
        )
    }
}

/// A comparison's predicate, and the type of a `getelementptr`, are yet to be read.
pub(super) fn operator_named(word: &[u8]) -> Option<Operator> {
    Some(match word {
        b"null" | b"true" | b"false" | b"poison" | b"undef" | b"zeroinitializer" => return None,
        b"getelementptr" => Operator::ElementPointer(Ty::VOID),
        b"icmp" => Operator::Compare(IntPredicate::Eq),
        b"fcmp" => Operator::CompareFloats(FloatPredicate::False),
        b"select" => Operator::Select,
        b"fneg" => Operator::Negate,
        b"extractelement" => Operator::ExtractElement,
        b"insertelement" => Operator::InsertElement,
        b"shufflevector" => Operator::Shuffle,
        _ => return binary_named(word).map(Operator::Binary).or_else(|| cast_named(word).map(Operator::Cast)),
    })
}

fn integer(token: &Token, ty: Ty) -> Result<Constant> {
    if let Some(number) = token.small_integer() {
        return Ok(Constant::Small(number));
    }
    let number = match token.text {
        digits if digits.len() > MOST_DIGITS => return token.fail("is wider than any integer"),
        [b'u', _, _, digits @ ..] => BigInt::parse_bytes(digits, 16),
        // The highest bit that is set is the sign.
        [b's', _, _, digits @ ..] => BigInt::parse_bytes(digits, 16)
            .map(|bits| &bits - (BigInt::from(u8::from(bits.bits() != 0)) << bits.bits())),
        digits => BigInt::parse_bytes(digits, 10),
    };
    number.map_or_else(|| token.fail("is not a number"), |number| Ok(Constant::integer(ty.leaf, &number)))
}

/// A literal in decimal, as the bits of a `double`, or as the bits of the format that its letter names.
fn float(text: &[u8], format: Float) -> Option<Constant> {
    let hexadecimal = |digits: &[u8], most: usize| {
        u128::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().filter(|_| digits.len() <= most)
    };
    let wide = |bits: u128| Constant::Big(BigUint::from(bits));
    match (text, format) {
        ([b'0', b'x', b'H', digits @ ..], Float::Half) | ([b'0', b'x', b'R', digits @ ..], Float::BFloat) => {
            Some(Constant::Small(hexadecimal(digits, 4)? as i64))
        }
        ([b'0', b'x', b'K', digits @ ..], Float::Extended) if digits.len() == 20 => hexadecimal(digits, 20).map(wide),
        // The low half comes first.
        ([b'0', b'x', b'L', digits @ ..], Float::Quad) if digits.len() == 32 => {
            Some(wide(hexadecimal(digits, 32)?.rotate_left(64)))
        }
        ([b'0', b'x', digits @ ..], _) => Constant::from_double(format, hexadecimal(digits, 16)? as u64),
        _ if text.contains(&b'.') => {
            Constant::from_double(format, str::from_utf8(text).ok()?.parse::<f64>().ok()?.to_bits())
        }
        _ => None,
    }
}
