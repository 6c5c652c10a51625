//! A target with its features and its ABI chosen.

use kerf_ir::{Align, CallingConvention, Function, Register, Type};
use kerf_target::{ClassInfo, Clobbers, Convention, Conventions, Features, FrameRole, FrameRules, Opcode, RegisterSet};

use crate::Target;
use crate::code::VirtualInfo;
use crate::isa::Copies;

/// A target with its features and its calling convention chosen.
#[derive(Clone)]
pub struct Subtarget {
    /// The target.
    pub target: &'static Target,
    /// Its features.
    pub features: Features,
    /// Its convention.
    pub convention: Convention,
    /// What a call overwrites.
    pub call_clobbers: Clobbers,
    /// The registers that the system or the user keeps. No code allocates, saves or borrows them.
    pub reserved: RegisterSet,
    /// The conventions of single functions and calls.
    pub(crate) conventions: Conventions,
    pub(crate) frame: FrameRules,
    /// Whether any rewrite applies to unoptimized code.
    pub(crate) always_rewrites: bool,
    /// The first exchange that any `copies` of single units have, and the registers that it swaps.
    pub(crate) exchange: Option<(Opcode, RegisterSet)>,
    /// The units of all classes, but for those that only other features can copy.
    pub(crate) allocatable: RegisterSet,
    /// The widest class of single registers that pointers are held in.
    integers: &'static ClassInfo,
    /// For each register, the bytes of the widest type that it holds, scalable ones aside.
    widths: Vec<u16>,
    /// The copies that exist with these features, the narrowest first.
    copies: Vec<Copies>,
    /// What a virtual register needs to hold each narrow integer, by width.
    integer_infos: [Option<VirtualInfo>; 65],
}

impl Subtarget {
    /// Chooses features and a convention.
    pub fn new(target: &'static Target, features: Features, convention: Convention) -> Self {
        let mut copies: Vec<_> =
            target.instructions.copies.iter().copied().filter(|copies| copies.requires.holds(features)).collect();
        copies.sort_by_key(|copies| copies.bytes);
        let (description, isa) = (target.description, target.instructions);
        let file = &description.registers;
        let mut widths = vec![0; file.registers.len()];
        let types = description.types.iter().filter(|entry| entry.requires.holds(features) && !entry.ty.is_scalable());
        for VirtualInfo { class, bytes } in types.filter_map(|entry| (isa.type_info)(isa, entry.ty)) {
            for member in file.class(class).order {
                widths[usize::from(member.0)] = bytes.max(widths[usize::from(member.0)]);
            }
        }
        let pointers = (isa.type_info)(isa, description.addressing.pointer).expect("a register holds a pointer").class;
        let mut of_units = copies.iter().filter(|copies| file.class(copies.class).width == 1);
        let exchange = of_units.find_map(|copies| Some((copies.exchange?, file.class(copies.class).members)));
        let copied = |all: &[Copies]| all.iter().fold(RegisterSet::EMPTY, |set, one| set | file.class(one.class).units);
        let absent = copied(isa.copies) & !copied(&copies);
        Self {
            target,
            exchange,
            features,
            call_clobbers: convention.clobbers(file),
            conventions: Conventions::new(description, features, convention.clone()),
            convention,
            reserved: RegisterSet::EMPTY,
            frame: FrameRules::new(description.frame, features),
            always_rewrites: isa.rewrites.iter().copied().flatten().any(|rewrite| rewrite.is_always),
            allocatable: file.classes.iter().fold(RegisterSet::EMPTY, |all, class| all | class.units) & !absent,
            integers: file.class(file.class(pointers).bank),
            widths,
            copies,
            integer_infos: std::array::from_fn(|bits| (isa.type_info)(isa, Type::from_raw(bits as u64))),
        }
    }

    /// What a virtual register needs to hold a type.
    #[inline(always)]
    pub(crate) fn type_info(&self, ty: Type) -> Option<VirtualInfo> {
        match self.integer_infos.get(ty.to_raw() as usize) {
            Some(&info) => info,
            None => (self.target.instructions.type_info)(self.target.instructions, ty),
        }
    }

    /// Reserves the registers that hold no type with these features, so that nothing saves or borrows them.
    pub fn reserve_typeless_registers(&mut self) {
        self.reserved |= self.allocatable.iter().filter(|&register| self.whole_bytes(register) == 0).collect();
    }

    /// The name of a reserved register in which a function or one of its callees takes or gives a value.
    #[inline]
    pub(crate) fn reserved_passing(&self, function: &Function) -> Option<&'static str> {
        if self.reserved.is_empty() {
            return None;
        }
        let register = (self.units_of(&function.passings) & self.reserved).iter().next()?;
        Some(self.target.description.registers.register(register).name)
    }

    /// A register that every frame has.
    #[inline]
    pub(crate) fn role(&self, role: FrameRole) -> Register {
        self.frame.register(role).expect("a target that makes code describes its frames")
    }

    /// The units of the register that has a role, if one has.
    #[inline]
    pub(crate) fn role_units(&self, role: FrameRole) -> RegisterSet {
        let file = &self.target.description.registers;
        self.frame.register(role).map_or(RegisterSet::EMPTY, |register| file.register(register).units)
    }

    /// Completes "the function …" if it names a register in a global variable, but other values may be put there.
    pub(crate) fn refuse_register_variables(&self, function: &kerf_ir::Function) -> Option<String> {
        let file = &self.target.description.registers;
        let is_allocated = |register| {
            let (units, kept) = (file.register(register).units, self.reserved | self.role_units(FrameRole::Pointer));
            let scratch = self.role_units(FrameRole::Scratch) | self.role_units(FrameRole::OtherScratch);
            units.overlaps((self.allocatable | scratch) & !kept)
        };
        let name = function.register_names.iter().find(|name| file.find(name).is_some_and(is_allocated))?;
        Some(format!("has a register variable in `{name}`, which is not reserved (`-ffixed-{name}`)"))
    }

    /// An allocatable register that is moved as `register` is. One that is in no class counts as an integer register.
    #[inline]
    pub(crate) fn stand_in(&self, register: Register) -> Register {
        let units = self.target.description.registers.register(register).units;
        if units.overlaps(self.allocatable) { register } else { self.integers.order[0] }
    }

    #[inline]
    pub(crate) fn is_integer(&self, register: Register) -> bool {
        self.integers.members.contains(self.stand_in(register))
    }

    /// The bytes of an integer register, without any upper half.
    pub(crate) fn word_bytes(&self) -> u16 {
        self.whole_bytes(self.integers.order[0]).min(self.target.description.addressing.pointer.bytes() as u16)
    }

    /// The bytes that keep all of a register but a scalable part. There are none if these features give it no type.
    #[inline]
    pub(crate) fn whole_bytes(&self, register: Register) -> u16 {
        self.widths[usize::from(self.stand_in(register).0)]
    }

    /// The bytes of a scalable register at the greatest `vscale`.
    pub(crate) fn scalable_bytes(&self, register: Register) -> Option<u16> {
        let (file, isa) = (&self.target.description.registers, self.target.instructions);
        let mut infos = self.scalable_types().filter_map(|ty| (isa.type_info)(isa, ty));
        infos.find(|info| file.class(info.class).members.contains(register)).map(|info| info.bytes)
    }

    /// Whether a convention other than the standard one keeps some vector register whole.
    #[inline]
    pub(crate) fn keeps_vectors(&self, name: CallingConvention) -> bool {
        let keeps =
            |variant: &Convention| variant.saves_all || variant.saved.iter().any(|&saved| !self.is_integer(saved));
        self.conventions.variant(name).is_some_and(keeps)
    }

    /// The cheapest instructions that keep `bytes` of a register.
    pub(crate) fn copies(&self, register: Register, bytes: u16) -> &Copies {
        let file = &self.target.description.registers;
        let serves = |copies: &&Copies| copies.bytes >= bytes && file.class(copies.class).members.contains(register);
        self.copies.iter().find(serves).expect("a description has `copies` for every register and type")
    }

    /// The cheapest instruction that copies `bytes` from one register to another.
    pub(crate) fn copy(&self, to: Register, from: Register, bytes: u16) -> Opcode {
        let file = &self.target.description.registers;
        let serves = |copies: &&Copies| {
            let members = file.class(copies.class).members;
            copies.bytes >= bytes && members.contains(to) && members.contains(from)
        };
        self.copies.iter().find(serves).unwrap_or_else(|| self.copies(to, bytes)).copy
    }

    /// The scalable types that registers hold.
    pub(crate) fn scalable_types(&self) -> impl Iterator<Item = Type> {
        let types = self.target.description.types.iter();
        types.filter(|entry| entry.ty.is_scalable() && entry.requires.holds(self.features)).map(|entry| entry.ty)
    }

    /// The scalable mask with the most lanes, if there are any.
    pub(crate) fn longest_mask(&self) -> Option<Type> {
        self.scalable_types().filter(|ty| ty.element() == Type::I1).max()
    }

    /// The alignment of the stack pointer at a call.
    pub(crate) fn stack_align(&self) -> Align {
        self.convention.stack_align()
    }
}
