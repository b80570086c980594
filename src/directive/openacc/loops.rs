//! The clauses of `acc loop`.

use crate::directive::reader::{Lowered, Reader};
use crate::directive::syntax::Syntax;
use crate::directive::text;
use crate::ir::{Independence, Levels, Operand, Privates, Schedule};

pub fn schedule(syntax: &Syntax, reader: &mut Reader) -> Lowered<Schedule> {
    let independence = match syntax.one("seq auto independent")?.map(|clause| clause.name.as_str()) {
        Some("seq") => Independence::Sequential,
        Some("auto") => Independence::Unproved,
        Some(_) => Independence::Asserted,
        None => Independence::Implied,
    };
    for exclusive in ["seq gang", "seq worker", "seq vector"] {
        syntax.one(exclusive)?;
    }
    let mut schedule = Schedule {
        levels: Levels { gang: None, worker: syntax.has("worker"), vector: syntax.has("vector") },
        independence,
        privates: privates(syntax, reader)?,
        ..Schedule::default()
    };
    schedule.sizes.workers = size(syntax, "worker", "num", reader)?;
    schedule.sizes.lanes = size(syntax, "vector", "length", reader)?;
    if let Some(clause) = syntax.find("gang") {
        gang(clause.text(), &mut schedule, reader)?;
    }
    if let Some(clause) = syntax.one("tile")? {
        let sizes = text::commas(clause.text()).into_iter().map(|size| unless_star(size, reader));
        schedule.tile = sizes.collect::<Lowered<_>>()?;
        schedule.collapsed = schedule.tile.len() - 1;
    }
    if let Some(clause) = syntax.one("collapse")? {
        let (_, count) = reader.modifiers(clause.text(), "collapse", "force")?;
        schedule.collapsed = schedule.collapsed.max(reader.positive_constant(count, "collapse")? - 1);
    }
    Ok(schedule)
}

/// `private` and `reduction`.
pub fn privates(syntax: &Syntax, reader: &mut Reader) -> Lowered<Privates> {
    let mut privates = Privates { private: reader.lists(syntax, "private")?, ..Privates::default() };
    for clause in syntax.all("reduction") {
        let (operator, list) = reader.reduction_parts(clause)?;
        privates.reductions.extend(reader.reductions(operator, list)?);
    }
    Ok(privates)
}

fn unless_star(size: &str, reader: &mut Reader) -> Lowered<Option<Operand>> {
    (size != "*").then(|| reader.operand(size)).transpose()
}

fn size(syntax: &Syntax, level: &str, keyword: &'static str, reader: &mut Reader) -> Lowered<Option<Operand>> {
    let Some(argument) = syntax.find(level).and_then(|clause| clause.argument.as_deref()) else { return Ok(None) };
    let (_, size) = reader.modifiers(argument, level, keyword)?;
    reader.operand(size).map(Some)
}

fn gang(arguments: &str, schedule: &mut Schedule, reader: &mut Reader) -> Lowered<()> {
    schedule.levels.gang = Some(1);
    for argument in text::commas(arguments).into_iter().filter(|argument| !argument.is_empty()) {
        let (keywords, value) = reader.modifiers(argument, "gang", "num dim static")?;
        match keywords.as_slice() {
            ["static"] => schedule.gang_chunk = unless_star(value, reader)?,
            ["dim"] => {
                let dimension = u8::try_from(reader.positive_constant(value, "dim")?).ok().filter(|&dim| dim <= 3);
                schedule.levels.gang = Some(dimension.ok_or_else(|| reader.error("`dim` must be 1, 2 or 3"))?);
            }
            _ => schedule.sizes.gangs = vec![reader.operand(value)?],
        }
    }
    Ok(())
}
