//! Improves a function's lines once registers are allocated and the frame is made.
//!
//! A line that moves, or does the work of several, is a new [`Line`](crate::Line), so that debug information does not
//! take it for what it was.

mod delay;
mod displace;
mod motion;
mod rules;
mod wide;

pub use self::rules::Candidate;
use crate::code::Function;
use crate::frame::Needs;
use crate::{Listing, Subtarget};

/// Delay slots and the rewrites that say `always` come in any case, and the rest only in optimized code.
pub(crate) fn run(listing: &mut Listing, function: &Function, needs: &Needs, subtarget: &Subtarget, optimize: bool) {
    if optimize {
        displace::move_lazily(&mut listing.lines, subtarget);
        rules::apply(&mut listing.lines, listing.isa, subtarget.features, true);
        wide::clear_before_leaving(&mut listing.lines, function, needs, subtarget);
    } else if subtarget.always_rewrites {
        rules::apply(&mut listing.lines, listing.isa, subtarget.features, false);
    }
    listing.add_delay_slots(0..listing.lines.len());
    if optimize && listing.isa.delay_filler.is_some() {
        delay::fill_slots(&mut listing.lines, subtarget);
    }
}
