//! OpenMP's data clauses and implicit data rules.

use super::mappers;
use crate::directive::reader::{Lowered, Reader};
use crate::directive::syntax::{Clause, Syntax};
use crate::directive::text;
use crate::ir::{Counter, DataAction, DataClause, Implicit, ImplicitRule, Mapping, Operand, Reference, Subscript};

pub fn clauses(syntax: &Syntax, reader: &mut Reader) -> Lowered<Vec<DataClause>> {
    let mut data = Vec::new();
    for clause in &syntax.clauses {
        let list = clause.text();
        data.extend(match clause.name.as_str() {
            "map" | "to" | "from" => mapped(clause, syntax.outermost().name, reader)?,
            "is_device_ptr" | "has_device_addr" => reader.data(DataAction::DevicePointer, list)?,
            "use_device_ptr" => reader.data(DataAction::UseDevice { must_be_present: false }, list)?,
            "use_device_addr" => reader.data(DataAction::UseDeviceAddress, list)?,
            "in_reduction" => {
                let always = DataAction::Map(Mapping { always: true, ..Mapping::TO_FROM });
                reader.data(always, reader.reduction_parts(clause)?.1)?
            }
            _ => continue,
        });
    }
    Ok(data)
}

/// The map types and modifiers that a directive allows, and the type that it implies.
fn choices(directive: &str, clause: &str) -> (&'static str, &'static str) {
    match (directive, clause) {
        (_, "to") => ("present mapper iterator", "to"),
        (_, "from") => ("present mapper iterator", "from"),
        ("target enter data", _) => ("to tofrom alloc always close present mapper iterator", "to"),
        ("target exit data", _) => ("from tofrom release delete always close present mapper iterator", "from"),
        _ => ("to from tofrom alloc always close present mapper iterator", "tofrom"),
    }
}

fn map_type(name: &str) -> Option<Mapping> {
    let plain = Mapping::default();
    match name {
        "to" => Some(Mapping { to: true, ..plain }),
        "from" => Some(Mapping { from: true, ..plain }),
        "tofrom" => Some(Mapping::TO_FROM),
        "alloc" | "release" => Some(plain),
        "delete" => Some(Mapping { finalize: true, ..plain }),
        _ => None,
    }
}

/// What stands before the colon in `map`, `to` or `from`.
pub struct Modifiers {
    pub mapping: Mapping,
    pub mapper: Option<String>,
    pub iterators: Vec<Counter>,
}

/// Also gives the list that follows them.
pub fn modifiers<'t>(
    argument: &'t str,
    clause: &str,
    directive: &str,
    reader: &mut Reader,
) -> Lowered<(Modifiers, &'t str)> {
    let (choices, mut kind) = choices(directive, clause);
    let (prefix, list) = text::prefixed(argument, reader.language);
    let words = text::items(prefix.unwrap_or_default())
        .map_err(|rest| reader.error(format!("cannot read `{rest}` as a modifier of `{clause}`")))?;
    let (mut always, mut present, mut mapper, mut iterators) = (false, false, None, Vec::new());
    for (word, argument) in words {
        match reader.keyword(word, clause, choices)? {
            "always" => always = true,
            "present" => present = true,
            "close" => {}
            "iterator" => iterators = counters(argument.unwrap_or_default(), reader)?,
            "mapper" => mapper = argument.map(|name| reader.fold(name)),
            other => kind = other,
        }
    }
    let mapping = Mapping {
        always,
        present,
        if_present: directive == "target update" && !present,
        counts_once: matches!(directive, "target enter data" | "target exit data"),
        ..map_type(kind).unwrap_or_default()
    };
    Ok((Modifiers { mapping, mapper, iterators }, list))
}

fn mapped(written: &Clause, directive: &str, reader: &mut Reader) -> Lowered<Vec<DataClause>> {
    let (Modifiers { mapping, mapper, iterators }, list) = modifiers(written.text(), &written.name, directive, reader)?;
    let mut data = Vec::new();
    for item in reader.names(list)? {
        let clause = clause(DataAction::Map(mapping), &item, iterators.clone(), reader)?;
        data.extend(mappers::expand(clause, mapper.as_deref(), 0, reader)?);
    }
    Ok(data)
}

/// An iterator that only steps through the last subscript becomes a section, whose elements stay together.
pub fn clause(action: DataAction, item: &str, mut iterators: Vec<Counter>, reader: &mut Reader) -> Lowered<DataClause> {
    let (open, close) = if reader.is_fortran() { ('(', ')') } else { ('[', ']') };
    let mut item = item.to_owned();
    if let (Some(Counter { name, start, end, step: None }), Some((base, subscript))) =
        (iterators.last(), text::last_group(&item, open, close))
        && reader.fold(subscript) == reader.fold(name)
        && text::substitute(base, name, "", reader.language) == base
    {
        let end = if reader.is_fortran() || start == "0" { end.clone() } else { format!("({end}) - ({start})") };
        item = format!("{base}{open}{start}:{end}{close}");
        iterators.pop();
    }
    Ok(DataClause { action, reference: iterated(&item, &iterators, reader)?, iterators })
}

/// `[type] name = start : end [: step], …`
fn counters(definitions: &str, reader: &Reader) -> Lowered<Vec<Counter>> {
    let mut counters = Vec::new();
    for definition in text::commas(definitions) {
        let (declaration, range) = definition.split_once('=').unwrap_or_default();
        let name =
            declaration.trim().rsplit(|character| !text::is_name_character(character)).next().unwrap_or_default();
        let (start, end, step) = match text::colons(range, reader.language)[..] {
            [start, end] if !name.is_empty() => (start, end, None),
            [start, end, step] if !name.is_empty() => (start, end, Some(step.to_owned())),
            _ => return Err(reader.error(format!("an iterator is `name = start : end`, and `{definition}` is not"))),
        };
        counters.push(Counter { name: name.to_owned(), start: start.to_owned(), end: end.to_owned(), step });
    }
    Ok(counters)
}

/// The scope does not know an iterator, so the item is read with a marked number in its place.
fn iterated(item: &str, iterators: &[Counter], reader: &mut Reader) -> Lowered<Reference> {
    let marker = |index: usize| (1_987_654_321 + index).to_string();
    let marked = iterators.iter().enumerate().fold(item.to_owned(), |item, (index, counter)| {
        text::substitute(&item, &counter.name, &marker(index), reader.language)
    });
    let mut reference = reader.reference(&marked)?;
    let subscripts = reference.section.iter_mut().flat_map(|subscript| match subscript {
        Subscript::Index(index) => vec![index],
        Subscript::Range { start, end, stride } => [start, end, stride].into_iter().flatten().collect(),
    });
    for Operand { text, .. } in subscripts.chain([&mut reference.base]) {
        for (index, counter) in iterators.iter().enumerate() {
            *text = text.replace(&marker(index), &counter.name);
        }
    }
    Ok(Reference { text: item.to_owned(), ..reference })
}

pub fn implicit(syntax: &Syntax, reader: &Reader) -> Lowered<Implicit> {
    let copy = ImplicitRule::Map(Mapping::TO_FROM);
    let mut rules = [ImplicitRule::Firstprivate, copy, ImplicitRule::Translate, copy, copy];
    for clause in syntax.all("defaultmap") {
        let (behaviour, category) = clause.text().split_once(':').unwrap_or((clause.text(), "all"));
        let category = reader.keyword(category, "defaultmap", "scalar pointer aggregate allocatable all")?;
        let rule =
            match reader.keyword(behaviour, "defaultmap", "alloc to from tofrom firstprivate none default present")? {
                "default" => continue,
                "firstprivate" => ImplicitRule::Firstprivate,
                "none" => ImplicitRule::Refuse,
                name => ImplicitRule::Map(map_type(name).unwrap_or(Mapping::PRESENT)),
            };
        for (name, slot) in ["scalar", "scalar", "pointer", "aggregate", "allocatable"].into_iter().zip(&mut rules) {
            if category == name || category == "all" {
                *slot = rule;
            }
        }
    }
    let [scalar, target, pointer, aggregate, allocatable] = rules;
    Ok(Implicit {
        scalar,
        target,
        pointer,
        aggregate,
        allocatable,
        sees_enclosing_clauses: false,
        finds_reductions: false,
    })
}
