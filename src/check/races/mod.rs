//! Finds two iterations of a parallel loop that use one element, and hands them to the rule that fits.

mod dependence;
mod loops;
mod missing_reduction;
mod shared_write;
mod varying;

use indexmap::IndexMap;
use itertools::Itertools;

use self::loops::{ParallelLoop, Scope};
use super::Checker;
use super::sample::{Certainty, Event, Sampler, Turn, routines_followed};
use crate::analysis::{Access, Environment, Reach, Usage, Use, Variables, accumulation, declared_in};
use crate::ir::{Stmt, Storage, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

/// How many of a loop's first iterations are run, besides its last.
const LEADING: i128 = 5;

/// The events of one iteration at one element, in order.
struct Visit<'e, 'a> {
    /// Among the sampled iterations.
    position: usize,
    turn: Turn,
    events: Vec<&'e Event<'a>>,
}

/// The compute construct around a loop.
struct Region<'a> {
    environment: Environment<'a>,
    usage: Usage<'a>,
}

/// One element, and the iterations that come to it.
struct Meeting<'e, 'a> {
    checker: Checker<'a>,
    parallel: &'e ParallelLoop<'a>,
    region: Option<&'e Region<'a>>,
    /// That of the loop.
    usage: &'e Usage<'a>,
    root: VariableId,
    visits: Vec<Visit<'e, 'a>>,
    /// Every sampled iteration comes to it.
    is_common: bool,
    /// Calls have been followed.
    is_deep: bool,
}

#[derive(Default)]
pub struct Races {
    pub faults: Vec<Diagnostic>,
    /// The directives whose loops must keep their order, and that leave the translator free to see to it.
    pub in_order: Vec<Span>,
}

pub fn check(checker: Checker) -> Races {
    let facts = checker.facts;
    let regions =
        checker.regions().map(|(site, compute)| (Some(site), Scope::of_region(compute, &site.body), &site.body));
    let routines = facts.unit.routines.values().filter_map(|routine| {
        let body = routine.body.as_ref()?;
        Some((None, Scope::of_routine(&routine.parameters, body), body))
    });
    let mut races = Races::default();
    for (site, scope, body) in regions.chain(routines) {
        let region = site
            .and_then(|site| checker.environment(site))
            .map(|environment| Region { environment, usage: facts.usage(body) });
        let mut loops = Vec::new();
        scope.loops(facts, body, &mut loops);
        for parallel in &loops {
            let mut told = Variables::new();
            for is_deep in [false].into_iter().chain(checker.is_thorough.then_some(true)) {
                races.add(checker, parallel, region.as_ref(), is_deep, &mut told);
            }
        }
    }
    races
}

impl Races {
    /// At most one for each variable. An ordinary compile does not look deep, so what only that finds changes no plan.
    fn add<'a>(
        &mut self,
        checker: Checker<'a>,
        parallel: &ParallelLoop<'a>,
        region: Option<&Region<'a>>,
        is_deep: bool,
        told: &mut Variables,
    ) {
        let runs = sample(checker, parallel, is_deep);
        let mut elements: IndexMap<_, Vec<Visit>> = IndexMap::new();
        for (position, (turn, events)) in runs.iter().enumerate() {
            for event in events.iter().filter(|event| !event.is_of_copy()) {
                let subscripts: Option<Vec<_>> = event.subscripts.iter().map(|each| Some((*each)?.value)).collect();
                let Some(subscripts) = subscripts else { continue };
                let visits = elements.entry((event.root, &event.members, subscripts)).or_default();
                if visits.last().is_none_or(|last| last.position != position) {
                    visits.push(Visit { position, turn: *turn, events: Vec::new() });
                }
                visits.last_mut().into_iter().for_each(|visit| visit.events.push(event));
            }
        }
        let usage = &checker.facts.usage(std::slice::from_ref(parallel.stmt));
        for ((root, ..), visits) in elements.into_iter().filter(|(_, visits)| visits.len() > 1) {
            let meeting = Meeting {
                checker,
                parallel,
                region,
                usage,
                root,
                is_deep,
                is_common: visits.len() == runs.len(),
                visits,
            };
            let rules = [missing_reduction::check, dependence::check, shared_write::check];
            let mut rules = rules.iter().filter(|_| !told.contains(&root) && !meeting.is_excused());
            let Some(fault) = rules.find_map(|rule| rule(&meeting)) else { continue };
            // The planner reduces or copies a scalar, but cannot carry it from one iteration to the next.
            let keeps_order =
                !is_deep && parallel.is_left_open() && (!meeting.is_scalar() || fault.rule == Rule::LoopDependence);
            let label = if keeps_order {
                "declared parallel here; pragmalift runs it in order"
            } else {
                "declared parallel here"
            };
            self.faults.push(fault.with_label(parallel.quote.span, label));
            self.in_order.extend(keeps_order.then_some(parallel.quote.span));
            told.insert(root);
        }
    }
}

/// The events of some iterations, at the shared variables that the loop changes.
fn sample<'a>(checker: Checker<'a>, parallel: &ParallelLoop<'a>, is_deep: bool) -> Vec<(Turn, Vec<Event<'a>>)> {
    let (facts, counted) = (checker.facts, parallel.counted);
    let accesses = facts.accesses(&counted.body);
    let is_moved = |id: &VariableId| {
        let variable = &facts.unit.variables[*id];
        let is_view = variable.ty.is_pointer() || variable.associates;
        is_view && accesses.iter().any(|access| access.whole() == Some(*id) && access.usage.writes())
    };
    let is_direct = |access: &Access| matches!(access.usage, Use::Write | Use::Update) && !access.atomic;
    let mut written: Variables = accesses.iter().filter(|it| is_direct(it)).filter_map(|access| access.root).collect();
    if is_deep {
        let routines = routines_followed(facts, &counted.body);
        let lent = accesses.iter().filter(|access| access.usage.may_change() && !is_direct(access)).collect_vec();
        let adds_to_element = |stmt: &Stmt| accumulation(stmt).is_some_and(|it| it.target.as_variable().is_none());
        if routines.is_empty() && lent.is_empty() && !parallel.stmt.any(&adds_to_element) {
            return Vec::new();
        }
        let called =
            routines.iter().flat_map(|id| &facts.unit.routines[*id].body).flat_map(|body| facts.accesses(body));
        let outlives_call = |id: &VariableId| {
            let variable = &facts.unit.variables[*id];
            variable.saved || matches!(variable.storage, Storage::Global { .. })
        };
        written.extend(lent.into_iter().filter_map(|access| access.root));
        written.extend(called.filter(|it| it.usage.may_change()).filter_map(|it| it.root).filter(outlives_call));
    }
    let shared: Variables = written.into_iter().filter(|id| !parallel.own.contains(id) && !is_moved(id)).collect();
    if shared.is_empty() {
        return Vec::new();
    }
    let mut sampler = Sampler::new(facts, std::slice::from_ref(parallel.stmt), shared, is_deep);
    let turns = sampler.turns(counted, LEADING);
    // Each taker of iterations may have its own value of these.
    let declared = declared_in(std::slice::from_ref(parallel.stmt));
    parallel.own.iter().filter(|id| !declared.contains(*id)).for_each(|id| sampler.values.set(*id, None));
    let run = |turn: Turn| {
        sampler.values.forget(&accesses);
        sampler.values.set(counted.index, turn.index);
        (turn, sampler.run(&counted.body))
    };
    turns.into_iter().map(run).collect()
}

impl<'e, 'a> Visit<'e, 'a> {
    /// Those that use the value which the element had before the iteration.
    fn exposed(&self) -> impl Iterator<Item = &'e Event<'a>> {
        self.events
            .iter()
            .copied()
            .take_while(|event| matches!(event.access.usage, Use::Read | Use::Update | Use::Show))
    }

    fn writes(&self) -> impl Iterator<Item = &'e Event<'a>> {
        self.events.iter().copied().filter(|event| event.is_exact() && event.access.usage.writes())
    }

    /// A loop of unknown length may be short, and its subscripts made for that: `a[3 * j + i]`.
    fn may_count(&self, event: &Event, other: &Event) -> bool {
        !self.turn.is_assumed || self.position < 2 || !event.around.is_later && !other.around.is_later
    }
}

impl<'e, 'a> Meeting<'e, 'a> {
    fn events(&self) -> impl Iterator<Item = &'e Event<'a>> {
        self.visits.iter().flat_map(|visit| visit.events.iter().copied())
    }

    fn name(&self) -> &str {
        self.checker.name(self.root)
    }

    /// Whether the element is a variable by itself.
    fn is_scalar(&self) -> bool {
        self.events().all(|event| event.members.is_empty() && event.subscripts.is_empty())
    }

    /// Atomic accesses keep no order, and a gang's own partial result is its to use after the loop.
    fn is_excused(&self) -> bool {
        let is_pointer_read =
            |event: &Event| event.access.reach == Reach::Own && !event.is_indirect() && self.is_pointer();
        self.events().any(|event| event.around.is_atomic || is_pointer_read(event))
            || self.parallel.is_for_gangs && self.comes_by_value() && self.is_used_outside()
    }

    fn is_pointer(&self) -> bool {
        self.checker.facts.unit.variables[self.root].ty.is_pointer()
    }

    fn is_used_outside(&self) -> bool {
        self.region.is_some_and(|region| region.usage.of(self.root).len() > self.usage.of(self.root).len())
    }

    /// Whether each iteration gets a copy of the scalar with no clause. A routine uses the one that it names itself.
    fn is_copied_unasked(&self) -> bool {
        let is_in_routine = |event: &Event| event.around.call.is_some() && !event.is_indirect();
        !self.parallel.schedule.shares_scalars && !self.is_listed() && !self.events().any(is_in_routine)
    }

    /// Whether a data clause in sight, or a `declare`, names the variable.
    fn is_listed(&self) -> bool {
        let variable = &self.checker.facts.unit.variables[self.root];
        self.region.is_some_and(|region| region.environment.names(self.root, variable))
    }

    /// Whether it is a scalar that the region takes as firstprivate.
    fn comes_by_value(&self) -> bool {
        self.is_scalar()
            && self.region.is_some_and(|region| self.checker.takes_by_value(&region.environment, self.root))
    }

    /// Two events of different iterations that one run makes, and whether every run does.
    fn pair<First, Second>(
        &self,
        first: impl Fn(&Visit<'e, 'a>) -> First,
        second: impl Fn(&Visit<'e, 'a>) -> Second,
        tolerated: Certainty,
    ) -> Option<Pair<'e, 'a>>
    where
        First: IntoIterator<Item = &'e Event<'a>>,
        Second: IntoIterator<Item = &'e Event<'a>>,
    {
        let visits = self.visits.iter().cartesian_product(&self.visits);
        let pairs = visits.filter(|(one, other)| one.position != other.position).flat_map(|(one, other)| {
            let seconds = second(other).into_iter().take(MOST_EVENTS).collect_vec();
            let events = first(one).into_iter().take(MOST_EVENTS).cartesian_product(seconds);
            let events = events.filter(move |(this, that)| one.may_count(this, that) && other.may_count(that, this));
            events.map(move |(first, second)| Pair { first, second, turns: [one.turn, other.turn] })
        });
        pairs.filter(|pair| pair.can_both_run(tolerated)).min_by_key(|pair| !pair.is_sure())
    }

    /// An error needs a loop and a pair that leave no doubt.
    fn is_certain(&self, pair: &Pair) -> bool {
        self.parallel.is_surely_parallel && pair.is_sure()
    }

    fn loop_name(&self) -> String {
        format!("the loop over `{}`", self.checker.name(self.parallel.counted.index))
    }
}

/// How many of an iteration's events at one element are tried.
const MOST_EVENTS: usize = 8;

struct Pair<'e, 'a> {
    first: &'e Event<'a>,
    second: &'e Event<'a>,
    turns: [Turn; 2],
}

impl Pair<'_, '_> {
    fn is_sure(&self) -> bool {
        [self.first, self.second].iter().all(|event| event.around.certainty == Certainty::Sure)
    }

    /// Branches that inputs choose may exclude one another; doubts up to `tolerated` are overlooked.
    fn can_both_run(&self, tolerated: Certainty) -> bool {
        match [self.first, self.second].map(|event| event.around.certainty) {
            [one @ Certainty::Chosen(..), other @ Certainty::Chosen(..)] => one == other,
            both => both.iter().all(|doubt| matches!(doubt, Certainty::Chosen(..)) || *doubt <= tolerated),
        }
    }
}
