//! A switch as a search tree whose leaves are ranges, jump tables and bit tests.

use kerf_ir::{Block, Case, Edge, Flags, FunctionFlags, Inst, Op, Span, Type, Value};

use super::Walk;
use crate::builder::Builder;
use crate::parts::{Padding, Parts};

/// The fewest ranges that are worth a jump table.
const MIN_TABLE_RANGES: usize = 4;
/// The most entries that a table may have for each of its ranges; fewer where code should be small.
const MAX_ENTRIES_PER_RANGE: u64 = 10;
const MAX_ENTRIES_IF_SMALL: u64 = 3;
/// The most ranges that a search for a table's end looks at.
const MAX_LOOK_AHEAD: usize = 512;
/// The most clusters that are tested one after the other.
const MAX_LEAF_CLUSTERS: usize = 3;
/// The index of the default edge.
const DEFAULT: u32 = 0;

/// Consecutive values, as signed numbers, that take one edge.
#[derive(Clone, Copy)]
struct Range {
    low: i64,
    high: i64,
    edge: u32,
    weight: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Method {
    Compare,
    Table,
    Bits,
}

/// Ranges that one test tells apart.
#[derive(Clone, Copy)]
struct Cluster<'a> {
    ranges: &'a [Range],
    method: Method,
}

fn bounds(ranges: &[Range]) -> (i64, i64) {
    (ranges[0].low, ranges[ranges.len() - 1].high)
}

/// One less than the number of values from the first range to the last.
fn extent(ranges: &[Range]) -> u64 {
    let (low, high) = bounds(ranges);
    high.abs_diff(low)
}

fn weight(clusters: &[Cluster<'_>]) -> u64 {
    clusters.iter().flat_map(|cluster| cluster.ranges).map(|range| range.weight).sum()
}

struct Lowering<'a, 'b> {
    b: &'a Builder<'b>,
    value: Parts,
    /// The block that each edge leads to. It takes no arguments.
    targets: Vec<Block>,
    /// Whether each edge has been used.
    is_used: Vec<bool>,
    /// The weight of the default edge; zero if no weights are known.
    default_weight: u64,
    /// Whether the default edge leads to `unreachable`.
    is_exhaustive: bool,
}

impl Walk<'_, '_> {
    pub(super) fn switch(&mut self, switch: Value, edges: &[Edge]) {
        let (b, input) = (self.b, self.input);
        let target = |edge: &Edge| if edge.args.is_empty() { edge.target } else { b.new_block() };
        let mut lowering = Lowering {
            b,
            value: self.parts(input[switch].args[0]),
            targets: edges.iter().map(target).collect(),
            is_used: vec![false; edges.len()],
            default_weight: edges[DEFAULT as usize].weight.into(),
            is_exhaustive: input[input.body(edges[DEFAULT as usize].target)[0]].op == Op::Unreachable,
        };
        for case in input.cases(switch).iter().filter(|case| input[case.value].op == Op::BigConst) {
            lowering.leave_if(b.eq(lowering.value, self.parts(case.value)), case.edge, [0; 2]);
        }
        let unsigned_bits = self.is_better_unsigned(switch, lowering.value).then(|| lowering.value.bits());
        lowering.lower(&self.ranges(switch, edges, unsigned_bits), unsigned_bits);
        for ((edge, target), is_used) in edges.iter().zip(lowering.targets).zip(lowering.is_used) {
            if is_used {
                self.reach(edge.target);
                self.fill_stub(b.bare_edge(target, 0), edge);
            }
        }
    }

    /// Whether a value that is narrower than its register is best filled with zeros, and its cases read as unsigned.
    fn is_better_unsigned(&self, switch: Value, value: Parts) -> bool {
        let is_negative = |case: &Case| self.input.constant(case.value).is_some_and(i64::is_negative);
        (value.bits() + 1..=64).contains(&self.b.held_bits(value))
            && match value.padding {
                Padding::Any => !self.input.cases(switch).iter().any(is_negative),
                padding => padding == Padding::Zero,
            }
    }

    /// The cases that fit 64 bits, in order. Each has an equal share of its edge's weight.
    fn ranges(&self, switch: Value, edges: &[Edge], unsigned_bits: Option<u32>) -> Vec<Range> {
        let mask = unsigned_bits.map_or(-1, |bits| i64::MAX >> (63 - bits));
        let cases = self.input.cases(switch).iter().filter(|case| case.edge != DEFAULT);
        let mut shares = vec![0; edges.len()];
        cases.clone().for_each(|case| shares[case.edge as usize] += 1);
        let range = |&Case { value, edge }: &Case| {
            let weight = edges[edge as usize].weight.div_ceil(shares[edge as usize]).into();
            self.input.constant(value).map(|number| Range { low: number & mask, high: number & mask, edge, weight })
        };
        let mut ranges: Vec<_> = cases.filter_map(range).collect();
        ranges.sort_unstable_by_key(|range| range.low);
        ranges.dedup_by(|next, last| {
            let continues = next.edge == last.edge && next.low - 1 == last.high;
            if continues {
                (last.high, last.weight) = (next.high, last.weight + next.weight);
            }
            continues
        });
        ranges
    }
}

impl Lowering<'_, '_> {
    fn edge(&mut self, index: u32, weight: u64) -> Edge {
        self.is_used[index as usize] = true;
        self.b.bare_edge(self.targets[index as usize], self.scaled(weight))
    }

    fn scaled(&self, weight: u64) -> u32 {
        if self.default_weight == 0 { 0 } else { weight.clamp(1, u32::MAX.into()) as u32 }
    }

    fn leave(&mut self, edge: u32) {
        self.b.jump(self.edge(edge, 0));
    }

    /// Takes an edge if a condition holds, and otherwise goes on in a new block.
    fn leave_if(&mut self, condition: Parts, edge: u32, [taken, other]: [u64; 2]) {
        let (b, rest) = (self.b, self.b.new_block());
        b.branch(condition, [self.edge(edge, taken), b.bare_edge(rest, self.scaled(other))], Flags::empty());
        b.open(rest);
    }

    fn lower(&mut self, ranges: &[Range], unsigned_bits: Option<u32>) {
        let b = self.b;
        if unsigned_bits.is_some() {
            self.value = b.filled(self.value, Padding::Zero);
        }
        if let Some(known) = b.known(self.value) {
            let range = ranges.iter().find(|range| (range.low..=range.high).contains(&known));
            return self.leave(range.map_or(DEFAULT, |range| range.edge));
        }
        if self.value.bits() > 64 {
            let low = b.trunc(self.value, Type::I64);
            self.leave_if(b.ne(b.sext(low, self.value.ty), self.value), DEFAULT, [1, self.default_weight]);
            self.value = low;
        }
        let highest = i64::MAX >> (64 - self.value.bits());
        self.value = b.filled(self.value, Padding::Sign);
        let known = unsigned_bits.map_or((!highest, highest), |bits| (0, i64::MAX >> (63 - bits)));
        self.search(&self.clusters(ranges), known);
    }

    /// Takes the longest table or bit test that starts at each range in turn.
    fn clusters<'r>(&self, mut ranges: &'r [Range]) -> Vec<Cluster<'r>> {
        let mut clusters = Vec::new();
        while !ranges.is_empty() {
            let (table, bits) = (self.table_length(ranges), self.bit_test_length(ranges));
            let (length, method) = match table.max(bits) {
                0 => (1, Method::Compare),
                length => (length, if length == bits { Method::Bits } else { Method::Table }),
            };
            clusters.push(Cluster { ranges: &ranges[..length], method });
            ranges = &ranges[length..];
        }
        clusters
    }

    fn table_length(&self, ranges: &[Range]) -> usize {
        let b = self.b;
        if b.flags.contains(FunctionFlags::NO_JUMP_TABLES) || !b.contract.has(Op::JumpTable, Type::VOID) {
            return 0;
        }
        let density = if b.wants_small_code() { MAX_ENTRIES_IF_SMALL } else { MAX_ENTRIES_PER_RANGE };
        let is_dense = |&length: &usize| extent(&ranges[..length]) < density * length as u64;
        let mut lengths = (MIN_TABLE_RANGES..=ranges.len().min(MAX_LOOK_AHEAD)).chain([ranges.len()]);
        lengths.rfind(is_dense).filter(|&length| length >= MIN_TABLE_RANGES).unwrap_or(0)
    }

    /// A bit test serves up to three edges within a word of values, if it saves enough comparisons.
    fn bit_test_length(&self, ranges: &[Range]) -> usize {
        let (mut edges, mut best) = (Vec::new(), 0);
        for (length, range) in (1..).zip(ranges) {
            if !edges.contains(&range.edge) {
                edges.push(range.edge);
            }
            if edges.len() > 3 || extent(&ranges[..length]) >= self.b.contract.word.bits().into() {
                break;
            }
            if length >= [3, 5, 6][edges.len() - 1] {
                best = length;
            }
        }
        if self.b.contract.has(Op::LShr, self.b.contract.word) { best } else { 0 }
    }

    /// Halves the clusters by number, so the depth is logarithmic. The value is known to lie within `known`.
    fn search(&mut self, clusters: &[Cluster<'_>], known: (i64, i64)) {
        let b = self.b;
        if clusters.len() <= MAX_LEAF_CLUSTERS {
            return self.in_turn(clusters, known);
        }
        let (below, above) = clusters.split_at(clusters.len() / 2);
        let pivot = above[0].ranges[0].low;
        let edges =
            [below, above].map(|side| b.bare_edge(b.new_block(), self.scaled(weight(side) + self.default_weight / 2)));
        b.branch(b.slt(self.value, pivot), edges, Flags::empty());
        b.open(edges[0].target);
        self.search(below, (known.0, pivot - 1));
        b.open(edges[1].target);
        self.search(above, (pivot, known.1));
    }

    /// Tests the likeliest cluster first.
    fn in_turn(&mut self, clusters: &[Cluster<'_>], known: (i64, i64)) {
        let b = self.b;
        let mut sorted = clusters.to_vec();
        sorted.sort_by_key(|&cluster| std::cmp::Reverse(weight(&[cluster])));
        for (index, &cluster) in sorted.iter().enumerate() {
            let rest = &sorted[index + 1..];
            let (low, is_last) = (self.start(cluster), rest.is_empty());
            let index = b.sub(self.value, low);
            if is_last && (self.is_exhaustive || bounds(cluster.ranges) == known) {
                return self.dispatch(cluster, index);
            }
            let high = bounds(cluster.ranges).1;
            let is_within = match known {
                _ if low == high => b.eq(self.value, low),
                (lowest, _) if low == lowest => b.sle(self.value, high),
                (_, highest) if high == highest => b.sge(self.value, low),
                _ => b.ule(index, high.wrapping_sub(low)),
            };
            let weights = [weight(&[cluster]), weight(rest) + self.default_weight];
            let fresh = |weight| b.bare_edge(b.new_block(), weight);
            let is_direct = cluster.method == Method::Compare;
            let inside =
                if is_direct { self.edge(cluster.ranges[0].edge, weights[0]) } else { fresh(self.scaled(weights[0])) };
            let outside = if is_last { self.edge(DEFAULT, weights[1]) } else { fresh(self.scaled(weights[1])) };
            b.branch(is_within, [inside, outside], Flags::empty());
            if !is_direct {
                b.open(inside.target);
                self.dispatch(cluster, index);
            }
            if is_last {
                return;
            }
            b.open(outside.target);
        }
        self.leave(DEFAULT);
    }

    /// The value that a cluster's index counts from. Zero saves a subtraction where it costs little.
    fn start(&self, cluster: Cluster<'_>) -> i64 {
        let (low, high) = bounds(cluster.ranges);
        match cluster.method {
            Method::Bits if low > 0 && high < self.b.contract.word.bits().into() => 0,
            Method::Table if (1..=2).contains(&low) => 0,
            _ => low,
        }
    }

    fn dispatch(&mut self, cluster: Cluster<'_>, index: Parts) {
        match cluster.method {
            Method::Compare => self.leave(cluster.ranges[0].edge),
            Method::Table => self.jump_table(cluster, index),
            Method::Bits => self.test_bits(cluster, index),
        }
    }

    fn jump_table(&mut self, cluster: Cluster<'_>, index: Parts) {
        let (b, start) = (self.b, self.start(cluster));
        let mut entries = vec![DEFAULT; bounds(cluster.ranges).1.abs_diff(start) as usize + 1];
        for range in cluster.ranges {
            entries[range.low.abs_diff(start) as usize..=range.high.abs_diff(start) as usize].fill(range.edge);
        }
        let mut distinct = entries.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let place = |edge: &u32| distinct.partition_point(|other| other < edge);
        let mut weights = vec![0; distinct.len()];
        cluster.ranges.iter().for_each(|range| weights[place(&range.edge)] += range.weight);
        let edges: Vec<Edge> = distinct.iter().zip(weights).map(|(&edge, weight)| self.edge(edge, weight)).collect();
        let index = b.unsigned(index, b.contract.pointer.bits());
        let case =
            |(edge, number): (&u32, u32)| Case { value: b.pointer_constant(number).value(), edge: place(edge) as u32 };
        let cases: Vec<Case> = entries.iter().zip(0..).map(case).collect();
        let table = {
            let mut function = b.function_mut();
            let cases = Span::push(&mut function.cases, cases);
            function.switches.push(cases);
            function.switches.len() as u32 - 1
        };
        b.end(Inst::new(Op::JumpTable, Type::VOID, &[index.value()]).data(table), &edges);
    }

    fn test_bits(&mut self, cluster: Cluster<'_>, index: Parts) {
        let (b, start, word) = (self.b, self.start(cluster), self.b.contract.word);
        let index = b.unsigned(index, word.bits());
        let mut left: Vec<Range> = cluster.ranges.to_vec();
        while let Some(&Range { edge, .. }) = left.first() {
            let (own, others): (Vec<Range>, Vec<Range>) = left.iter().partition(|range| range.edge == edge);
            let mask =
                own.iter().flat_map(|range| range.low..=range.high).fold(0, |mask, value| mask | 1 << (value - start));
            let sum = |ranges: &[Range]| ranges.iter().map(|range| range.weight).sum::<u64>();
            let is_member = b.ne(b.and(b.lshr(b.constant(word, mask), index), 1), 0);
            self.leave_if(is_member, edge, [sum(&own), sum(&others) + self.default_weight]);
            left = others;
        }
        self.leave(DEFAULT);
    }
}
