//! The one pass over the operands before the walk. It tells [`Liveness`] of each reference, and [`Demands`] of each
//! constraint.

use kerf_code::frequency::Flow;
use kerf_code::{Function, Virtual};

use super::Environment;
use super::demands::{Demands, Site};
use super::liveness::{END, Liveness, Origin, Point, Reference};
use super::registers::Registers;

#[inline(never)]
pub fn run(
    function: &Function,
    environment: &Environment<'_>,
    registers: &Registers,
    flow: &Flow,
    liveness: &mut Liveness,
    demands: &mut Demands,
) {
    let points = flow.order().iter().map(|block| 2 * function.blocks[block.index()].code.len() as Point + 4);
    liveness.start(function);
    demands.start(environment, registers, flow, points.sum());
    let mut point = 0;
    for (rank, &block) in (0..).zip(flow.order()) {
        let data = &function.blocks[block.index()];
        let (start, weight) = (point, data.frequency + environment.size_cost());
        let reference = |point: Point, value: Virtual| Reference { point, value, rank, next: END, weight };
        liveness.start_block(start);
        function.params(block).iter().for_each(|&value| liveness.define(reference(point, value), Origin::Computed));
        demands.pass(weight);
        point += 2;
        for (index, instruction) in (data.code.start..).zip(function.body(block)) {
            let site = || Site { function, environment, registers, instruction, point };
            demands.pass(weight);
            for operand in function.operands(instruction) {
                let value = operand.value();
                if operand.is_use() {
                    liveness.mention(reference(point, value), start);
                } else if operand.is_def() {
                    liveness.define(reference(point + 1, value), Origin::of(function, environment, instruction, index));
                } else {
                    continue;
                }
                if Demands::is_notable(operand, function) {
                    demands.note_operand(operand, liveness.life(value).start, &site());
                }
            }
            if Demands::has_more(instruction) {
                demands.note_instruction(rank as usize, &site());
            }
            point += 2;
        }
        for (index, edge) in data.edges.range().zip(function.edges(block)) {
            liveness.first_argument[index] = liveness.references.len() as u32;
            for &value in function.edge_args(edge) {
                let weight = data.frequency * edge.probability;
                liveness.mention(Reference { weight, ..reference(point, value) }, start);
            }
        }
        demands.pass(weight);
        point += 2;
    }
    liveness.start_block(point);
    demands.finish(function, flow);
}
