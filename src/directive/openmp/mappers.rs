//! `declare mapper`: a list item of a mapper's type stands for the items that the mapper's own clauses name.

use indexmap::IndexMap;

use super::mapping::{self, Modifiers};
use crate::directive::reader::{Lowered, Reader};
use crate::directive::syntax::{Clause, Syntax};
use crate::directive::{Scope, text};
use crate::ir::{
    Counter, DataAction, DataClause, Form, HostAction, HostDirective, ImplicitRule, Mapping, Privates, Stmt, StmtKind,
    Subscript, Unit, VariableId,
};
use crate::source::{Language, Span};

/// Mappers that reach deeper than this are taken to be recursive.
const DEEPEST: usize = 8;

#[derive(Clone, Debug)]
pub struct Mapper {
    name: String,
    type_name: String,
    variable: String,
    clauses: Vec<Clause>,
}

/// `[name:] type variable`, where Fortran has `::` before the variable.
pub fn declare(syntax: &Syntax, reader: &mut Reader) -> Lowered<()> {
    let argument = syntax.argument.as_deref().unwrap_or_default();
    let head = argument.trim_end_matches(text::is_name_character);
    let variable = argument[head.len()..].to_owned();
    let (name, type_name) = text::prefixed(head.trim_end().trim_end_matches("::"), reader.language);
    if variable.is_empty() || type_name.is_empty() {
        return Err(reader.error("`declare mapper` takes a type and the name of a variable"));
    }
    let mapper = Mapper {
        name: reader.fold(name.unwrap_or("default")),
        type_name: type_name.to_owned(),
        variable,
        clauses: syntax.clauses.clone(),
    };
    reader.scope.declared().mappers.push(mapper);
    Ok(())
}

fn find(clause: &DataClause, name: &str, reader: &mut Reader) -> Option<Mapper> {
    let mut ty = &clause.reference.base.expr.ty;
    while let Some(element) = ty.element().filter(|_| ty.is_array() || !clause.reference.section.is_empty()) {
        ty = element;
    }
    let mappers = reader.scope.declared().mappers.clone();
    mappers.into_iter().rfind(|mapper| mapper.name == name && reader.scope.is_of_type(ty, &mapper.type_name))
}

/// The clauses that `clause` stands for. `name` is that of its `mapper` modifier.
pub fn expand(clause: DataClause, name: Option<&str>, depth: usize, reader: &mut Reader) -> Lowered<Vec<DataClause>> {
    let item = &clause.reference.text;
    let (DataAction::Map(outer), Some(mapper)) = (clause.action, find(&clause, name.unwrap_or("default"), reader))
    else {
        return match name.filter(|&name| name != "default") {
            Some(name) => Err(reader.error(format!("no mapper `{name}` is declared for the type of `{item}`"))),
            None => Ok(vec![clause]),
        };
    };
    if depth == DEEPEST {
        return Err(
            reader.unsupported(format!("the recursive mapper for `{}`", mapper.type_name), "map each part in a loop")
        );
    }
    let (element, counter) = element(&clause, depth, reader)?;
    let mut expanded = Vec::new();
    if counter.is_some() {
        // The elements have to stay together.
        let action = DataAction::Map(Mapping { to: false, from: false, ..outer });
        expanded.push(DataClause { action, ..clause.clone() });
    }
    let around: Vec<Counter> = clause.iterators.iter().cloned().chain(counter).collect();
    for own in &mapper.clauses {
        let argument = text::substitute(own.text(), &mapper.variable, &element, reader.language);
        let (Modifiers { mapping: inner, mapper: inner_name, iterators }, list) =
            mapping::modifiers(&argument, "map", "target", reader)?;
        let (to, from) = (outer.to && inner.to, outer.from && inner.from);
        let (always, present) = (outer.always || inner.always, outer.present || inner.present);
        let action = DataAction::Map(Mapping { to, from, always, present, ..outer });
        for part in reader.names(list)? {
            let is_itself = part == element;
            let part = mapping::clause(action, &part, [&around[..], &iterators].concat(), reader)?;
            expanded.extend(if is_itself {
                vec![part]
            } else {
                expand(part, inner_name.as_deref(), depth + 1, reader)?
            });
        }
    }
    Ok(expanded)
}

/// The text for one object of the item, and the counter in it where the item is several.
fn element(clause: &DataClause, depth: usize, reader: &Reader) -> Lowered<(String, Option<Counter>)> {
    let (reference, base) = (&clause.reference, &clause.reference.base.text);
    let ty = &reference.base.expr.ty;
    let rank = ty.shape().map_or_else(|| usize::from(ty.is_array()), |shape| shape.dimensions.len());
    let (start, end) = match &reference.section[..] {
        [] if rank == 1 => (None, None),
        [Subscript::Range { start, end, stride: None }] => (start.as_ref(), end.as_ref()),
        section
            if section.len() >= rank && section.iter().all(|subscript| matches!(subscript, Subscript::Index(_))) =>
        {
            let text = &reference.text;
            return Ok((if text.starts_with('*') { format!("({text})") } else { text.clone() }, None));
        }
        _ => return Err(reader.unsupported(format!("a mapper on `{}`", reference.text), "map one row at a time")),
    };
    let (name, start, end) =
        (format!("pl_item_{depth}"), start.map(|it| it.text.clone()), end.map(|it| it.text.clone()));
    let (element, start, end) = if reader.is_fortran() {
        let bound = |function: &str| format!("{function}({base}, 1)");
        (format!("{base}({name})"), start.unwrap_or(bound("lbound")), end.unwrap_or(bound("ubound")))
    } else {
        let start = start.unwrap_or("0".to_owned());
        let end = end.map_or(format!("sizeof {base} / sizeof {base}[0]"), |length| format!("({start}) + ({length})"));
        (format!("{base}[{name}]"), start, end)
    };
    Ok((element, Some(Counter { name, start, end, step: None })))
}

/// The variables that a `target` region uses and that no clause names, with their names in host code.
pub fn unlisted_variables(directive: &HostDirective, body: &[Stmt], unit: &Unit) -> IndexMap<VariableId, String> {
    let HostAction::Compute(compute) = &directive.action else { return IndexMap::new() };
    let mut listed: Vec<_> = directive.data.iter().map(|clause| clause.reference.base.expr.root()).collect();
    let private = |privates: &Privates| {
        privates.private.iter().chain(&privates.firstprivate).map(|reference| reference.variable()).collect::<Vec<_>>()
    };
    listed.extend(private(&compute.privates));
    let mut used = IndexMap::new();
    for statement in body.iter().filter(|_| compute.form == Form::OneGang) {
        statement.walk(&mut |statement| match &statement.kind {
            StmtKind::Declare { variable, .. } => listed.push(Some(*variable)),
            StmtKind::Construct { construct, .. } => {
                listed.extend(construct.privates().map(private).unwrap_or_default())
            }
            _ => {}
        });
        statement.walk_exprs(&mut |expr| {
            used.extend(expr.as_variable().map(|id| (id, unit.variables[id].host_name.clone())))
        });
    }
    used.retain(|id, _| !listed.contains(&Some(*id)));
    used
}

/// Adds the clauses that default mappers give to [`unlisted_variables`].
pub fn apply_default_mappers(
    directive: &mut HostDirective,
    variables: &IndexMap<VariableId, String>,
    (language, span): (Language, Span),
    scope: &mut dyn Scope,
) -> Lowered<()> {
    let HostAction::Compute(compute) = &directive.action else { return Ok(()) };
    let ImplicitRule::Map(mapping) = compute.implicit.aggregate else { return Ok(()) };
    if scope.declared().mappers.is_empty() {
        return Ok(());
    }
    let reader = &mut Reader { scope, language, span, spellings: Default::default() };
    for (id, name) in variables {
        // The front end's own temporaries have no name in the scope.
        let Ok(clause) = mapping::clause(DataAction::Map(mapping), name, Vec::new(), reader) else { continue };
        if clause.reference.variable() == Some(*id) && find(&clause, "default", reader).is_some() {
            directive.data.extend(expand(clause, None, 0, reader)?);
        }
    }
    Ok(())
}
