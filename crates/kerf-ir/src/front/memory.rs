//! Addresses, and the operations on memory.

use super::{Builder, bare};
use crate::{
    Align, DataKind, FormKind, GlobalId, MAX_OBJECT_BYTES, Memory, Op, Ordering, SlotData, SlotKind, Span, Symbol,
    Type, Update, Value,
};

impl Builder {
    /// The address of a function or variable of the program.
    pub fn address(&mut self, global: GlobalId) -> Value {
        self.function.symbol_address(self.pointer, Symbol::Global(global), 0)
    }

    /// The address of this thread's copy of a thread-local variable.
    #[track_caller]
    pub fn thread_local(&mut self, global: GlobalId) -> Value {
        self.by_table(bare(Op::ThreadLocal).data(Symbol::Global(global).pack()), None, &[])
    }

    /// The address of a new piece of the stack frame.
    #[track_caller]
    pub fn stack_slot(&mut self, size: u64, align: Align) -> Value {
        self.require(size <= MAX_OBJECT_BYTES, "this slot is larger than Kerf's limit");
        let slot = self.function.new_slot(SlotData { kind: SlotKind::Local, size, align });
        self.function.slot_address(self.pointer, slot, 0)
    }

    /// An ordinary load.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value, align: Align) -> Value {
        self.access(Op::Load, Some(ty), &[address], Memory::plain(align))
    }

    /// An ordinary store. What it gives serves only for [`Builder::mark`].
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value, align: Align) -> Value {
        self.access(Op::Store, None, &[value, address], Memory::plain(align))
    }

    /// Any access that is not atomic: a copy, a fill, a masked load, a gather, or one in another address space. `ty` is
    /// as for [`Builder::typed`].
    #[track_caller]
    pub fn access(&mut self, op: Op, ty: Option<Type>, operands: &[Value], memory: Memory) -> Value {
        let is_atomic = matches!(op, Op::AtomicLoad | Op::AtomicStore | Op::CompareExchange);
        if op.info().data != DataKind::Memory || op.info().form != FormKind::None || is_atomic {
            return self.misuse(format_args!("`{}` has a method of its own", op.name()));
        }
        self.require(memory.ordering == Ordering::NotAtomic, "only an atomic operation has an ordering");
        self.require(memory.space.max(memory.source_space) <= Memory::MAX_SPACE, "there is no such address space");
        self.by_table(bare(op).data(memory.pack()), ty, operands)
    }

    /// The data of an atomic access, whose address must be aligned to its size.
    #[track_caller]
    fn atomic(&mut self, op: Op, ty: Type, ordering: Ordering) -> u32 {
        let is_allowed = match ordering {
            Ordering::NotAtomic => false,
            Ordering::Unordered => matches!(op, Op::AtomicLoad | Op::AtomicStore),
            Ordering::Acquire => op != Op::AtomicStore,
            Ordering::Release => op != Op::AtomicLoad,
            Ordering::AcquireRelease => !matches!(op, Op::AtomicLoad | Op::AtomicStore),
            Ordering::Monotonic | Ordering::Sequential => true,
        };
        self.require(is_allowed, format_args!("`{}` cannot have the ordering `{}`", op.name(), ordering.name()));
        let is_whole = ty.bits() >= 8 && ty.bits().is_power_of_two();
        self.require(is_whole, format_args!("`{}` needs a power of two of bytes, not `{ty}`", op.name()));
        Memory { ordering, ..Memory::plain(Align::of(ty.bytes().next_power_of_two().into())) }.pack()
    }

    /// An atomic load. Here and in the other atomic operations, the address must be aligned to the value's size.
    #[track_caller]
    pub fn atomic_load(&mut self, ty: Type, address: Value, ordering: Ordering) -> Value {
        let data = self.atomic(Op::AtomicLoad, ty, ordering);
        self.by_table(bare(Op::AtomicLoad).data(data), Some(ty), &[address])
    }

    /// An atomic store.
    #[track_caller]
    pub fn atomic_store(&mut self, value: Value, address: Value, ordering: Ordering) -> Value {
        let data = self.atomic(Op::AtomicStore, self.ty(value), ordering);
        self.by_table(bare(Op::AtomicStore).data(data), None, &[value, address])
    }

    /// Combines memory with `value` in one step, and gives what it held.
    #[track_caller]
    pub fn atomic_update(&mut self, update: Update, address: Value, value: Value, ordering: Ordering) -> Value {
        let data = self.atomic(Op::AtomicUpdate, self.ty(value), ordering);
        self.by_table(bare(Op::AtomicUpdate).form(update as u8).data(data), None, &[address, value])
    }

    /// Stores `new` if memory holds `expected`. Gives what it held, and whether it was replaced.
    #[track_caller]
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
    ) -> (Value, Value) {
        let data = self.atomic(Op::CompareExchange, self.ty(new), ordering);
        let old = self.by_table(bare(Op::CompareExchange).data(data), None, &[address, expected, new]);
        (old, old.result(1))
    }

    /// Orders this thread's accesses.
    #[track_caller]
    pub fn fence(&mut self, ordering: Ordering) -> Value {
        let orders = !matches!(ordering, Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic);
        self.require(orders, format_args!("`fence` cannot have the ordering `{}`", ordering.name()));
        self.by_table(bare(Op::Fence).form(ordering as u8), None, &[])
    }

    /// What a register holds that is never allocated, such as the stack pointer.
    #[track_caller]
    pub fn read_register(&mut self, ty: Type, name: &str) -> Value {
        let index = Span::push(&mut self.function.register_names, [name.to_owned()]).start;
        self.by_table(bare(Op::ReadRegister).data(index), Some(ty), &[])
    }

    /// Changes such a register.
    #[track_caller]
    pub fn write_register(&mut self, name: &str, value: Value) {
        let index = Span::push(&mut self.function.register_names, [name.to_owned()]).start;
        self.by_table(bare(Op::WriteRegister).data(index), None, &[value]);
    }
}
