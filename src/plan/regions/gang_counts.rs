//! A number of gangs that only follows a loop's length asks for nothing that the planner would not do itself.

use super::region::Region;
use crate::analysis::mentions;
use crate::ir::{Form, Loop, Stmt};
use crate::plan::Planner;
use crate::plan::nest::Nest;

impl Planner<'_> {
    /// Frees the grid from such a number, where nothing can count the gangs or runs once in each.
    pub fn relax_gang_count(&mut self, region: &mut Region, body: &[Stmt]) {
        let [count] = &region.compute.sizes.gangs[..] else { return };
        let named = self.facts().free_in(&[Stmt::evaluate((*count.expr).clone())]);
        let follows = |nest: Nest| {
            let (levels, bounds) = (nest.schedule.levels, nest.loops.iter().flat_map(Loop::bounds));
            (levels.gang == Some(1) || levels.widest().is_none())
                && !nest.schedule.is_sequential()
                && nest.schedule.gang_chunk.is_none()
                && nest
                    .before
                    .iter()
                    .chain(&nest.after)
                    .all(|stmt| self.facts().accesses(std::slice::from_ref(stmt)).is_empty())
                && bounds.into_iter().any(|bound| named.iter().any(|id| mentions(bound, *id)))
        };
        let mut code = body.iter().filter(|stmt| !stmt.is_comment());
        if region.compute.form == Form::Gangs
            && code.all(|stmt| Nest::of(stmt).is_some_and(follows))
            && !self.facts().traits(body).observes_gangs
        {
            self.reason(format!(
                "the grid is sized for the loops: nothing counts the {} gangs, which follow their length",
                count.text
            ));
            region.compute.sizes.gangs.clear();
        }
    }
}
