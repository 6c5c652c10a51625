//! Plans pairs and tuples together with their members, so that building one or taking it apart needs no copy.

use kerf_code::{Function, Virtual};
use kerf_ir::{Register, Span};

use super::{Plan, Web};
use crate::Context;
use crate::demands::Membership;
use crate::liveness::Origin;

impl Plan {
    /// Hints at the register that goes with that of a web's tuple, or of one of its members. A tuple that comes first
    /// is hinted at one that has room for its members too.
    #[inline(never)]
    pub(super) fn follow_relative(
        &mut self,
        leader: Virtual,
        ranges: &[Span],
        points: Span,
        function: &Function,
        context: Context<'_>,
    ) {
        let Context { environment, registers, demands, webs, .. } = context;
        let web = self.webs[leader.index()];
        let Membership { whole, member, index } = demands.memberships[web.membership as usize];
        let is_whole = webs.leader(whole) == leader;
        let relative = self.webs[webs.leader(if is_whole { member } else { whole }).index()];
        let member_of = |whole| environment.member(whole, index, function.virtuals[member.index()].class);
        let class = function.virtuals[whole.index()].class;
        let mut wholes = environment.registers.class(class).order.iter().copied();
        let is_usable = |own| registers.usable(class).contains(own);
        let has_room = |own| {
            let fits = |membership| self.member_home(own, membership, points, function, context).is_some();
            self.taken.is_clear(registers.range(own), ranges) && self.memberships(leader, context).all(fits)
        };
        let hint = match relative.home.or(relative.hint) {
            _ if web.hint.is_some() => return,
            Some(register) if is_whole => wholes.find(|&own| is_usable(own) && member_of(own) == Some(register)),
            Some(register) => member_of(register),
            None if is_whole => wholes.find(|&own| is_usable(own) && has_room(own)),
            None => return,
        };
        self.webs[leader.index()] = Web { hint, hint_margin: web.weight / 2.0, ..web };
    }

    /// Gives the members of a tuple their places in its home, before other webs can take those.
    #[inline(never)]
    pub(super) fn place_members(
        &mut self,
        leader: Virtual,
        home: Register,
        points: Span,
        function: &Function,
        context: Context<'_>,
    ) {
        for membership in self.memberships(leader, context) {
            if let Some(register) = self.member_home(home, membership, points, function, context) {
                let member = context.webs.leader(membership.member);
                let web = &mut self.webs[member.index()];
                (web.home, web.placed) = (Some(register), self.region);
                for &range in context.webs.ranges(member, context.liveness) {
                    self.taken.mark(context.registers.range(register).iter(), range);
                }
            }
        }
    }

    /// Those of the last instruction that builds a tuple or takes it apart, but for constants, which are best
    /// made where they are needed. A member has none.
    fn memberships<'a>(&self, leader: Virtual, context: Context<'a>) -> impl Iterator<Item = Membership> + use<'a> {
        /// More than a tuple has.
        const MOST: usize = 16;
        let earlier = context.demands.memberships[..=self.webs[leader.index()].membership as usize].iter().rev();
        let own = earlier.take(MOST).take_while(move |membership| context.webs.leader(membership.whole) == leader);
        own.copied().filter(move |membership| context.liveness.life(membership.member).origin == Origin::Computed)
    }

    /// A member's place in `whole`, if it can have that for all its life and wants no other.
    fn member_home(
        &self,
        whole: Register,
        Membership { member, index, .. }: Membership,
        points: Span,
        function: &Function,
        context: Context<'_>,
    ) -> Option<Register> {
        let Context { environment, registers, demands, webs, liveness, .. } = context;
        let (leader, class) = (webs.leader(member), function.virtuals[member.index()].class);
        let (web, ranges) = (&self.webs[leader.index()], webs.ranges(leader, liveness));
        let is_inside = ranges.first()?.start >= points.start && ranges.last()?.end <= points.end;
        let is_open = is_inside && web.region == self.region && web.placed != self.region && web.hint.is_none();
        environment.member(whole, index, class).filter(|&register| {
            is_open
                && (registers.usable(class) & self.narrow(leader)).contains(register)
                && demands.calls_crossed(ranges) == 0.0
                && self.taken.is_clear(registers.range(register), ranges)
                && demands.claimed.is_clear(registers.range(register), ranges)
        })
    }
}
