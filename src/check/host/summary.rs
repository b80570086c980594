//! What is the same about a compute region each time that the host comes to it.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::called::{Called, has_switch_in};
use crate::analysis::{
    Access, Affine, FOUND, Facts, Selector, Sharing, Step, Touch, Touches, Use, Variables, is_place,
};
use crate::check::Checker;
use crate::check::lost_write::own_writes;
use crate::ir::{
    Callee, Construct, Expr, ExprKind, ImplicitRule, Mapping, Reference, Site, Stmt, StmtKind, VariableId,
};
use crate::source::Span;

/// By site.
pub type Regions<'a> = HashMap<usize, Rc<Region<'a>>>;

pub struct Region<'a> {
    pub touches: Touches<'a>,
    /// How each variable that it finds on the device is mapped if no clause holds it.
    pub mapped: HashMap<VariableId, Mapping>,
    /// The scalars whose values it takes from the host's copies.
    pub by_value: Vec<VariableId>,
    pub changed: Variables,
    /// The writes to its own copies of scalars that nothing in it reads, and that can only be meant for the host.
    pub discarded: Vec<(VariableId, Span)>,
    /// An input alone decides one of its conditions, and so may turn off what that guards.
    pub has_switch: bool,
    /// All that it calls can be seen into, and reaches only its arguments and the globals in `touches`.
    pub is_closed: bool,
    /// How often its subscripts have been sampled.
    pub samples: Cell<usize>,
}

impl<'a> Region<'a> {
    pub fn of(checker: Checker<'a>, site: &'a Site) -> Option<Self> {
        let (facts, environment, body) = (checker.facts, checker.environment(site)?, &site.body[..]);
        let (accesses, exposed) = (facts.accesses(body), facts.flow(body).exposed);
        let usage = facts.usage(body);
        let copied = copied_in(&environment.compute.privates.private, body);
        let (mut mapped, mut by_value) = (HashMap::new(), Vec::new());
        for id in facts.free_in(body).into_iter().filter(|id| !copied.contains(id)) {
            let has_parts = usage.of(id).any(|access| access.whole().is_none());
            match facts.sharing(id, &usage, exposed.contains(&id), &environment) {
                Sharing::Mapped(mapping) | Sharing::Bounded { mapping, .. } => mapped.insert(id, mapping),
                Sharing::Deduced { mapping, map_scalar } if map_scalar || has_parts => mapped.insert(id, mapping),
                Sharing::Current => mapped.insert(id, FOUND),
                Sharing::Pointer { .. } => {
                    let may_copy =
                        environment.compute.implicit.pointer == ImplicitRule::Target { must_be_present: false };
                    mapped.insert(id, if may_copy { FOUND } else { Mapping::PRESENT })
                }
                Sharing::Value if exposed.contains(&id) && facts.unit.variables[id].ty.is_arithmetic() => {
                    by_value.push(id);
                    None
                }
                _ => None,
            };
        }
        let mut discarded = own_writes(checker, site);
        let has_loop = body.iter().any(|stmt| stmt.any(&|it| matches!(it.construct(), Some(Construct::Loop(_)))));
        let is_use = |access: &&Access| access.usage != Use::Write && (access.usage != Use::Update || has_loop);
        let used: Variables = accesses.iter().filter(is_use).filter_map(|access| access.root).collect();
        discarded.retain(|(id, _)| !used.contains(id) && !copied.contains(id));
        let mut changed: Variables =
            accesses.iter().filter_map(|access| access.changed()).filter(|id| mapped.contains_key(id)).collect();
        let mut is_closed = accesses.iter().all(|access| access.root.is_some());
        let (mut touches, unread) = (facts.touches(body), unread_places(body));
        touches.all.retain(|touch| is_data(touch, &unread));
        let uses = uses_by_callees(facts, body);
        for touch in
            touches.all.iter_mut().filter(|touch| matches!(touch.access.usage, Use::Show | Use::Lend | Use::Borrow))
        {
            let Some(usage) = touch.access.place.and_then(|place| uses.get(&std::ptr::from_ref(place))) else {
                continue;
            };
            // Which elements of an array the callee uses, and whether it always does, is not followed.
            let anywhere = Selector::Subscripts(vec![Affine::atom(&Expr::unknown())]);
            touch.path.extend(
                (touch.access.usage != Use::Borrow).then_some(Step { selector: anywhere, follows_pointer: false }),
            );
            (touch.access.usage, touch.conditional) = (*usage, true);
        }
        let mut has_switch = has_switch_in(body, &touches);
        if checker.is_thorough {
            let called = Called::by(facts, body);
            is_closed |= called.is_closed;
            has_switch |= called.has_branch;
            for touch in &called.touches {
                mapped.extend(touch.access.root.filter(|id| !mapped.contains_key(id)).map(|id| (id, Mapping::PRESENT)));
                changed.extend(touch.access.changed());
            }
            touches.varying.extend(called.varying);
            // A routine's write may precede any read but those in that routine.
            let own = touches.all.iter().filter_map(|touch| touch.access.root);
            let users = own.chain(called.used).counts();
            let is_early = |it: &Touch| it.access.usage.may_change() && it.access.root.is_some_and(|id| users[&id] > 1);
            let (early, late): (Vec<_>, Vec<_>) = called.touches.into_iter().partition(is_early);
            touches.all = [early, touches.all, late].concat();
        }
        Some(Self { touches, mapped, by_value, changed, discarded, has_switch, is_closed, samples: Cell::new(0) })
    }

    /// Whether the touch reads what was there before the region, as far as the order of the text shows.
    pub fn is_exposed(&self, at: usize) -> bool {
        let read = &self.touches.all[at];
        let members = |touch: &Touch| {
            touch.path.iter().filter(|step| matches!(step.selector, Selector::Member(_))).cloned().collect::<Vec<_>>()
        };
        let is_change = |(_, other): &(usize, &Touch)| {
            other.access.root == read.access.root && other.access.usage.may_change() && members(other) == members(read)
        };
        let is_triangular =
            read.loops.iter().flat_map(|sweep| &sweep.bounds).any(|(low, high)| {
                read.loops.iter().any(|outer| low.mentions(outer.index) || high.mentions(outer.index))
            });
        let mut changes = self.touches.all.iter().enumerate().filter(is_change);
        matches!(read.access.usage, Use::Read | Use::Update)
            && changes.all(|(place, change)| {
                place >= at
                    && !matches!(change.access.usage, Use::Borrow | Use::Lend)
                    && (change.access.place == read.access.place || !read.conditional && !is_triangular)
            })
    }
}

/// The indices of loops, and the variables that any clause in the region gives copies of.
pub(super) fn copied_in(private: &[Reference], body: &[Stmt]) -> Variables {
    let mut copied: Variables = private.iter().filter_map(Reference::variable).collect();
    for stmt in body {
        stmt.walk(&mut |inner| {
            if let StmtKind::Loop(counted) = &inner.kind {
                copied.insert(counted.index);
            }
            let privates = inner.construct().and_then(|construct| construct.privates());
            copied.extend(privates.into_iter().flat_map(|own| &own.private).filter_map(Reference::variable));
        });
    }
    copied
}

/// The arguments whose data a routine's own statements write, or only read.
fn uses_by_callees(facts: Facts, body: &[Stmt]) -> HashMap<*const Expr, Use> {
    let mut places = HashMap::new();
    for stmt in body {
        stmt.walk_exprs(&mut |expr| {
            let ExprKind::Call { callee: Callee::Routine(id), arguments } = &expr.kind else { return };
            let routine = &facts.unit.routines[*id];
            let accesses = facts.accesses(routine.body.as_deref().unwrap_or_default());
            for (parameter, argument) in routine.parameters.iter().zip(arguments) {
                let own = || {
                    accesses.iter().filter(|access| {
                        access.root == Some(*parameter) && access.place.is_some_and(|place| place.ty.is_arithmetic())
                    })
                };
                let usage = [Use::Write, Use::Update, Use::Read]
                    .into_iter()
                    .find(|usage| own().any(|access| access.usage == *usage));
                let is_exact = |usage: &Use| *usage != Use::Read || !own().any(|access| access.usage.may_change());
                places.extend(usage.filter(is_exact).map(|usage| (std::ptr::from_ref(argument), usage)));
            }
        });
    }
    places
}

/// The places that only lead to others, and those that C++ may bind a reference to.
pub(super) fn unread_places(body: &[Stmt]) -> HashSet<*const Expr> {
    let mut places = HashSet::new();
    for stmt in body {
        stmt.walk_exprs(&mut |expr| {
            let count = if matches!(expr.kind, ExprKind::Opaque { .. }) { usize::MAX } else { is_place(expr).into() };
            places.extend(expr.operands().into_iter().take(count).map(std::ptr::from_ref));
        });
    }
    places
}

/// Reading a pointer or a descriptor is no use of the data behind it.
pub(super) fn is_data(touch: &Touch, unread: &HashSet<*const Expr>) -> bool {
    let is_route = |place: &Expr| {
        let is_number = place.ty.is_arithmetic() || place.ty.element().is_none() && !touch.path.is_empty();
        !is_number || unread.contains(&std::ptr::from_ref(place))
    };
    touch.access.place.is_some_and(|place| match touch.access.usage {
        Use::Read => !is_route(place),
        _ => touch.access.whole().is_none() || !place.ty.is_pointer(),
    })
}
