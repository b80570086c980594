//! The statements that begin program units and procedures.

use super::cursor::{Cursor, Parsed};
use super::{Heading, Kind};

impl Cursor<'_> {
    /// A heading that can stand only outside every other unit.
    pub fn unit_heading(&mut self) -> Parsed<Option<Kind>> {
        Ok(Some(match self.eat_any(&["program", "blockdata", "module", "submodule"]) {
            None => return Ok(None),
            Some("program") => Kind::Program(self.name()?),
            Some("blockdata") => Kind::Program(self.name().unwrap_or_default()),
            Some("module") => Kind::Module(self.name()?),
            Some(_) => {
                let parent = self.group()?.replace(':', "@");
                let name = format!("{}@{}", parent.split('@').next().unwrap_or_default(), self.name()?);
                Kind::Submodule(parent, name)
            }
        }))
    }

    pub fn procedure_heading(&mut self, within_module: bool) -> Option<Kind> {
        self.attempt(|cursor| {
            let mut heading = Heading::default();
            loop {
                match cursor.eat_any(&["elemental", "pure", "impure", "recursive", "non_recursive"]) {
                    Some("elemental") => (heading.elemental, heading.pure) = (true, true),
                    Some("pure") => heading.pure = true,
                    Some(_) => {}
                    None if within_module && cursor.eat("module") => {}
                    None => match cursor.type_spec().ok()? {
                        Some(ty) => heading.ty = Some(ty),
                        None => break,
                    },
                }
            }
            cursor.signature(heading).ok()?
        })
    }

    fn signature(&mut self, mut heading: Heading) -> Parsed<Option<Kind>> {
        let Some(keyword) = self.eat_any(&["function", "subroutine"]) else { return Ok(None) };
        heading.name = self.name()?;
        if keyword == "function" || self.sees("(") {
            heading.dummies = self.enclosed(|cursor| if cursor.eat("*") { Ok("*".into()) } else { cursor.name() })?;
        }
        heading.result = (keyword == "function").then(|| heading.name.clone());
        while !self.is_done() {
            if self.eat("result") {
                heading.result = Some(self.group()?);
            } else {
                heading.binding = Some(self.binding()?);
            }
        }
        Ok(Some(Kind::Procedure(Box::new(heading))))
    }
}
