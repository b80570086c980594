//! C, C++ and CUDA to IR: tokens, then a tree, then scopes, then the code that runs on the device.

mod cxx;
mod directives;
mod library;
mod lower;
mod quiet;
mod symbols;
mod syntax;
#[cfg(test)]
mod tests;
mod variants;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use typed_arena::Arena;

use self::directives::Directives;
pub use self::library::is_taken_by_cuda;
use self::lower::Lowering;
use self::symbols::Symbols;
use self::syntax::{Masks, Tree};
use crate::directive::Model;
use crate::ir::{OtherFiles, Unit};
use crate::report::{Diagnostic, Rule};
use crate::source::c::View;
use crate::source::{FileId, Language, Options, Sources, Span, Workspace};

/// One repair can uncover another, but not for long.
const MOST_PARSES: usize = 6;

/// All that is known of a translation unit before any of it is lowered.
struct Program<'t> {
    language: Language,
    shares_heap: bool,
    follows_other_files: bool,
    sources: &'t Sources,
    view: &'t View,
    tree: &'t Tree,
    symbols: Symbols<'t>,
    directives: Directives,
    variant_blocks: Vec<variants::Block>,
    others: OtherFiles,
    /// Keeps the trees of directives' operands too.
    trees: &'t Arena<Tree>,
}

impl Program<'_> {
    /// Whether a compute construct starts at this token.
    fn offloads(&self, position: usize) -> bool {
        self.directives.get(&position).is_some_and(|found| found.outline.offloads)
    }
}

pub fn read(
    main: FileId,
    options: &Options,
    workspace: &dyn Workspace,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let output = workspace.preprocess(&sources[main].path, options).map_err(|error| diagnostics.push(error));
    let Ok(output) = output else { return Unit::new(options.language, main) };
    if !may_hold_device_code(&output, options) {
        let view =
            options.follows_other_files().then(|| View::read(&output, main, workspace, sources, library::is_known));
        let outline = view.and_then(Result::ok).map(|view| lower(main, &view, sources, options).unit.host_code);
        return Unit { host_code: outline.unwrap_or_default(), ..Unit::new(options.language, main) };
    }
    let view = View::read(&output, main, workspace, sources, library::is_known);
    let Ok(mut view) = view.map_err(|error| diagnostics.push(error)) else { return Unit::new(options.language, main) };
    diagnostics.extend(system_directives(&view, options));
    let mut outcome = lower(main, &view, sources, options);
    if !outcome.calls_to_write_out.is_empty() {
        view.write_out(&outcome.calls_to_write_out, sources);
        outcome = lower(main, &view, sources, options);
    }
    diagnostics.append(&mut outcome.diagnostics);
    outcome.unit
}

struct Outcome {
    unit: Unit,
    diagnostics: Vec<Diagnostic>,
    /// Macro calls inside which an edit falls.
    calls_to_write_out: BTreeSet<Span>,
}

fn lower(main: FileId, view: &View, sources: &Sources, options: &Options) -> Outcome {
    let mut diagnostics = Vec::new();
    let mut directives = directives::find(view, options, &mut diagnostics);
    let language = options.language;
    let mut masks = Masks::new(&view.tokens, language);
    directives::mask(&directives, &mut masks);
    let mut tokens = view.tokens.clone();
    let variant_blocks = variants::prepare(&mut tokens, &mut masks, &mut directives, language, &mut diagnostics);
    let trees = &Arena::new();
    let mut parses = 0;
    let (tree, symbols) = loop {
        let tree: &Tree = trees.alloc(Tree::parse(tokens.clone(), &masks, language, None));
        let symbols = Symbols::collect(tree, language);
        parses += 1;
        if parses == MOST_PARSES || !symbols.repair(tree, &view.system, &mut masks) {
            break (tree, symbols);
        }
    };
    let others = options.others.clone().unwrap_or_default();
    let program = Program {
        language,
        shares_heap: options.shares_heap,
        follows_other_files: options.follows_other_files(),
        sources,
        view,
        tree,
        symbols,
        directives,
        variant_blocks,
        others,
        trees,
    };
    let mut outcome = Lowering::new(&program, main, diagnostics).run();
    if options.tune {
        outcome.unit.quiet = quiet::find(&program, &outcome.unit);
    }
    outcome
}

/// Whether a pragma's text is one that the host compiler cannot be left to handle.
fn concerns_device(pragma: &str, options: &Options) -> bool {
    directives::model_of(pragma, options.models).is_some_and(|(model, rest)| {
        // A macro may spell any of these.
        let first = rest.trim_start().chars().next();
        model == Model::OpenAcc
            || ["target", "requires", "interop", "dispatch", "begin declare"].iter().any(|word| rest.contains(word))
            || first.is_some_and(|first| !first.is_lowercase())
    })
}

fn may_hold_device_code(output: &[u8], options: &Options) -> bool {
    let mut pragmas = output.find_iter("\n#pragma ").filter_map(|at| output[at + 9..].lines().next());
    options.language == Language::Cuda
        || options.others.as_ref().is_some_and(|others| !others.wanted.is_empty())
        || pragmas.any(|pragma| concerns_device(&pragma.to_str_lossy(), options))
        || options.models.openmp && ["directive(", "directive ("].iter().any(|attribute| output.contains_str(attribute))
}

fn system_directives(view: &View, options: &Options) -> Option<Diagnostic> {
    let is_executable = |text: &str| !text.contains("declare") && !text.contains("routine");
    let (path, text) =
        view.system_pragmas.iter().find(|(_, text)| concerns_device(text, options) && is_executable(text))?;
    let message = format!("the system header {} holds `#pragma {text}`, which is not translated", path.display());
    Some(Diagnostic::error(Rule::Unsupported, None, message).with_help("name its folder with -I, and not -isystem"))
}
