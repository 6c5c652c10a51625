//! Blocks, their phis, and the branches that end them.

use kerf_ir::{Block, Case, Inst, Op, Span, Type, Value};

use super::Body;
use crate::syntax::{Instruction, Text};
use crate::{Result, fail, syntax};

fn phis<'a, 'b>(block: &'b syntax::Block<'a>) -> impl Iterator<Item = &'b Instruction<'a>> {
    block.instructions.iter().take_while(|instruction| matches!(instruction.opcode.text, "G_PHI" | "PHI"))
}

impl<'a> Body<'a, '_> {
    /// What the block with this number becomes. It is read later.
    pub(super) fn reach(&mut self, number: u32) -> Option<(usize, Block)> {
        let (index, block) = self.places.get_mut(&number)?;
        let block = *block.get_or_insert_with(|| {
            self.pending.push(*index);
            self.function.new_block()
        });
        Some((*index, block))
    }

    pub(super) fn block(&mut self, index: usize) -> Result<()> {
        let block = &self.blocks[index];
        let types = phis(block).map(|phi| self.result_type(phi, 0)).collect::<Result<Vec<_>>>()?;
        let (_, own) = self.reach(block.number).expect("a block has its number");
        self.function.start_block(own, types);
        phis(block).zip(self.function.params(own)).try_for_each(|(phi, param)| self.define(phi, &[param]))?;
        self.registers.start_block(index == 0);
        let mut rest = block.instructions[phis(block).count()..].iter();
        while let Some(instruction) = rest.next().filter(|_| self.function.current_block().is_some()) {
            self.positions.push((Value::new(self.function.insts.len()), instruction.opcode.position()));
            match instruction.opcode.text {
                "G_BR" => self.jump(index, instruction.operand(0)?)?,
                "G_BRCOND" => self.branch(index, instruction, rest.next())?,
                "G_BRJT" => self.jump_table(index, instruction)?,
                _ => self.instruction(instruction)?,
            }
        }
        match (self.function.current_block(), self.blocks.get(index + 1)) {
            (None, _) => Ok(()),
            _ if block.successors.as_ref().is_some_and(Vec::is_empty)
                || index + 1 == self.blocks.len() && self.returns() =>
            {
                self.function.operation(Op::Unreachable, Type::VOID, &[]);
                Ok(())
            }
            (_, Some(next)) => self.edge(index, next.number, None).map(|()| self.end(Op::Jump, &[])),
            (_, None) => self.fall_off(),
        }
    }

    fn end(&mut self, op: Op, operands: &[Value]) {
        self.function.operation(op, Type::VOID, operands);
    }

    /// Adds an edge from the block with index `from`. `written` is where its target is named.
    fn edge(&mut self, from: usize, number: u32, written: Option<Text<'_>>) -> Result<()> {
        let position = written.map_or(self.keys.require("body")?.position(), Text::position);
        let Some((index, target)) = self.reach(number) else {
            return fail(position, format!("there is no `bb.{number}`"));
        };
        let (source, mut arguments) = (&self.blocks[from], Vec::new());
        for phi in phis(&self.blocks[index]) {
            let is_ours = |pair: &&[Text<'_>]| pair[1].numbered("%bb.").is_ok_and(|own| own == source.number);
            let pair = phi.operands.chunks_exact(2).find(is_ours);
            arguments.push(
                self.integer(pair.ok_or_else(|| phi.error(&format!("has nothing for `bb.{}`", source.number)))?[0])?,
            );
        }
        let weight =
            source.successors.iter().flatten().find(|&&(own, _)| own == number).map_or(0, |&(_, weight)| weight);
        self.function.push_edge(target, &arguments, weight >> 8);
        Ok(())
    }

    fn jump(&mut self, from: usize, target: Text<'_>) -> Result<()> {
        self.edge(from, target.numbered("%bb.")?, Some(target)).map(|()| self.end(Op::Jump, &[]))
    }

    fn branch(&mut self, from: usize, branch: &Instruction<'_>, next: Option<&Instruction<'_>>) -> Result<()> {
        let condition = self.integer(branch.operand(0)?)?;
        let (condition, taken) = (self.resize(condition, 1, Op::ZExt), branch.operand(1)?);
        self.edge(from, taken.numbered("%bb.")?, Some(taken))?;
        match (next, self.blocks.get(from + 1)) {
            (Some(jump), _) if jump.opcode.text == "G_BR" => {
                self.edge(from, jump.operand(0)?.numbered("%bb.")?, Some(jump.opcode))?
            }
            (None, Some(following)) => self.edge(from, following.number, None)?,
            _ => return Err(branch.error("is followed by neither `G_BR` nor another block")),
        }
        self.end(Op::Branch, &[condition]);
        Ok(())
    }

    /// A switch whose default, which is never taken, is its first entry.
    fn jump_table(&mut self, from: usize, jump: &Instruction<'_>) -> Result<()> {
        let (name, index) = (jump.operand(1)?, self.integer(jump.operand(2)?)?);
        let lists = self
            .keys
            .get("jumpTable")
            .map_or(Vec::new(), Text::words)
            .into_iter()
            .filter(|word| word.text.starts_with('['));
        let list = lists.filter_map(Text::inside).nth(name.numbered("%jump-table.")? as usize);
        let (mut targets, mut cases) = (Vec::new(), Vec::new());
        for (entry, value) in
            list.ok_or_else(|| name.is_not("a jump table of this function"))?.list().into_iter().zip(0..)
        {
            let number = entry.after("'").unwrap_or(entry).numbered("%bb.")?;
            if !targets.contains(&number) {
                targets.push(number);
                self.edge(from, number, Some(entry))?;
            }
            let edge = targets.iter().position(|&own| own == number).unwrap_or_default() as u32;
            cases.push(Case { value: self.function.new_constant(self.function.ty(index), value), edge });
        }
        let cases = Span::push(&mut self.function.cases, cases);
        let switch = Span::push(&mut self.function.switches, [cases]).start;
        self.function.push(Inst::new(Op::Switch, Type::VOID, &[index]).data(switch));
        Ok(())
    }
}
