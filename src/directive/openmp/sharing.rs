//! Data-sharing clauses, each on the innermost leaf that takes it.

use crate::directive::reader::{Lowered, Reader};
use crate::directive::syntax::{Clause, Syntax};
use crate::directive::text;
use crate::ir::{DefaultCopy, Operand, Privates, Reference};

/// The clauses that go to `leaves`, which become one construct.
pub fn privates(syntax: &Syntax, leaves: &[&str], reader: &mut Reader) -> Lowered<Privates> {
    let is_ours = |clause: &&Clause| {
        syntax.leaves.iter().rfind(|leaf| leaf.takes(&clause.name)).is_some_and(|leaf| leaves.contains(&leaf.name))
    };
    let is_task = leaves.iter().any(|leaf| ["task", "taskloop"].contains(leaf)) && !syntax.has("default");
    let mut privates = Privates { is_task, ..Privates::default() };
    for clause in syntax.clauses.iter().filter(is_ours) {
        let argument = clause.text();
        match clause.name.as_str() {
            "private" => privates.private.extend(reader.references(argument)?),
            "firstprivate" => privates.firstprivate.extend(reader.references(argument)?),
            "shared" => privates.shared.extend(reader.references(argument)?),
            "lastprivate" => lastprivate(argument, &mut privates, reader)?,
            "linear" => privates.linear.extend(linear(argument, reader)?),
            "reduction" => {
                let (_, operator, list) = reduction(clause, reader)?;
                privates.reductions.extend(reader.reductions(operator, list)?);
            }
            // A task that runs at once can add straight to the variable.
            "in_reduction" if leaves != ["target"] => {
                privates.shared.extend(reader.references(reader.reduction_parts(clause)?.1)?);
            }
            "default" => privates.default = default(argument, reader)?,
            "allocate" => allocate(argument, reader)?,
            "copyin" => return Err(reader.unsupported("`copyin` in device code", "use `firstprivate`")),
            _ => {}
        }
    }
    Ok(privates)
}

/// A reduction's modifier, operator and list.
pub fn reduction<'t>(clause: &'t Clause, reader: &Reader) -> Lowered<(Option<&'static str>, &'t str, &'t str)> {
    let (prefix, list) = reader.reduction_parts(clause)?;
    match prefix.split_once(',') {
        Some((modifier, operator)) => {
            Ok((Some(reader.keyword(modifier, "reduction", "default task inscan")?), operator, list))
        }
        None => Ok((None, prefix, list)),
    }
}

fn lastprivate(argument: &str, privates: &mut Privates, reader: &mut Reader) -> Lowered<()> {
    let (modifiers, list) = reader.modifiers(argument, "lastprivate", "conditional")?;
    privates.is_conditional |= !modifiers.is_empty();
    privates.lastprivate.extend(reader.references(list)?);
    Ok(())
}

/// `list`, `list: step`, `val(list): step` or `list: val, step(step)`.
fn linear(argument: &str, reader: &mut Reader) -> Lowered<Vec<(Reference, Option<Operand>)>> {
    let parts = text::colons(argument, reader.language);
    let unwrap = |part, word: &str, reader: &Reader| match text::last_group(part, '(', ')') {
        Some((head, inner)) if reader.fold(head) == word => inner,
        _ => part,
    };
    let modifiers = parts.get(1).map(|modifiers| text::commas(modifiers)).unwrap_or_default();
    let step = modifiers.into_iter().find(|modifier| reader.fold(modifier) != "val");
    let step = step.map(|step| reader.operand(unwrap(step, "step", reader))).transpose()?;
    let references = reader.references(unwrap(parts[0], "val", reader))?;
    Ok(references.into_iter().map(|reference| (reference, step.clone())).collect())
}

fn default(argument: &str, reader: &Reader) -> Lowered<Option<DefaultCopy>> {
    Ok(match reader.keyword(argument, "default", "shared none private firstprivate")? {
        "private" => Some(DefaultCopy::Private),
        "firstprivate" => Some(DefaultCopy::Firstprivate),
        _ => None,
    })
}

/// An allocator only chooses the kind of memory, which a kernel does for itself; an alignment can be seen.
fn allocate(argument: &str, reader: &Reader) -> Lowered<()> {
    let (modifiers, _) = text::prefixed(argument, reader.language);
    let is_alignment =
        |modifier| text::last_group(modifier, '(', ')').is_some_and(|(head, _)| reader.fold(head) == "align");
    if modifiers.map(text::commas).unwrap_or_default().into_iter().any(is_alignment) {
        return Err(reader.unsupported("`align` in device code", "declare the variable with that alignment"));
    }
    Ok(())
}
