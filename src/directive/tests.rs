use super::*;
use crate::ir::{DataAction, Expr, HostAction, ImplicitRule, Independence, Mapping, Queue, Schedule, Subscript};
use crate::report::Rule;

/// Knows every name, and the value of each number.
#[derive(Default)]
struct Anything(Declared);

impl Scope for Anything {
    fn operand(&mut self, text: &str, _: Span) -> Result<Operand, Diagnostic> {
        let expr = text.parse().map_or_else(|_| Expr::literal(text), Expr::integer);
        Ok(Operand { text: text.to_owned(), expr: Box::new(expr) })
    }

    fn common_block(&mut self, name: &str) -> Option<Vec<String>> {
        (name == "store").then(|| vec!["grid".to_owned(), "edge".to_owned()])
    }

    fn declared_reduction(&mut self, name: &str, _: &Type, span: Span) -> Result<DeclaredReduction, Diagnostic> {
        Err(Diagnostic::error(Rule::Undeclared, span, name))
    }

    fn is_of_type(&mut self, _: &Type, _: &str) -> bool {
        false
    }

    fn declared(&mut self) -> &mut Declared {
        &mut self.0
    }
}

fn line(directive: &str) -> Line {
    let (sentinel, text) = directive.split_at(3);
    let model = if sentinel == "acc" { Model::OpenAcc } else { Model::OpenMp };
    Line { model, text: text.to_owned(), quote: Quote::default() }
}

fn read(directive: &str, language: Language) -> Result<Directive, Diagnostic> {
    parse(&line(directive), None, language, &mut Anything::default())
}

fn host(directive: &str, language: Language) -> (HostDirective, Vec<Construct>) {
    match read(directive, language) {
        Ok(Directive::Host(directive, constructs)) => (*directive, constructs),
        other => panic!("{other:?}"),
    }
}

fn innermost_loop(directive: &str) -> Schedule {
    match read(directive, Language::C) {
        Ok(Directive::Host(_, mut constructs) | Directive::Device(mut constructs)) => match constructs.pop() {
            Some(Construct::Loop(schedule)) => *schedule,
            other => panic!("{other:?}"),
        },
        other => panic!("{other:?}"),
    }
}

#[test]
fn combined_openmp_loops_become_one_loop() {
    let (_, constructs) = host("omp target teams distribute parallel for simd num_teams(2:4)", Language::C);
    let [Construct::Teams { sizes, .. }, Construct::Loop(schedule)] = &constructs[..] else { panic!("{constructs:?}") };
    assert_eq!(sizes.gangs[0].text, "4");
    assert_eq!((schedule.levels.gang, schedule.levels.vector, schedule.workshare), (Some(1), true, false));
    assert!(innermost_loop("omp for").workshare);
    assert_eq!(innermost_loop("omp simd").independence, Independence::Sequential);
    assert_eq!(innermost_loop("omp teams loop bind(teams)").levels, Default::default());
}

#[test]
fn a_reduction_goes_to_the_innermost_leaf_that_takes_it() {
    let (_, constructs) = host("omp target teams distribute reduction(+: s) private(t)", Language::C);
    let [Construct::Teams { privates, .. }, Construct::Loop(schedule)] = &constructs[..] else { panic!() };
    assert_eq!((privates.reductions.len(), privates.private.len()), (1, 0));
    assert_eq!((schedule.privates.reductions.len(), schedule.privates.private.len()), (0, 1));
}

#[test]
fn results_of_a_loop_without_gangs_are_copied_back() {
    for directive in ["omp target parallel for reduction(max: s)", "acc serial loop reduction(+: s)"] {
        assert_eq!(host(directive, Language::C).0.data[0].action, DataAction::Map(Mapping::TO_FROM));
    }
}

#[test]
fn device_type_keeps_the_clauses_for_nvidia() {
    let schedule =
        innermost_loop("acc loop collapse(2) dtype(radeon) worker device_type(nvidia) collapse(3) dtype(*) seq");
    assert_eq!((schedule.collapsed, schedule.levels.worker, schedule.independence), (2, false, Independence::Implied));
    assert_eq!(innermost_loop("acc loop gang device_type(*) seq").independence, Independence::Sequential);
}

#[test]
fn fortran_needs_no_blanks_and_has_no_case() {
    let (directive, constructs) = host("acc PARALLELLOOPGANGPCOPYIN(/STORE/,U(1:N,:))ASYNC", Language::Fortran);
    let names: Vec<_> = directive.data.iter().map(|clause| clause.reference.base.text.as_str()).collect();
    assert_eq!((names, constructs.len()), (vec!["grid", "edge", "U"], 1));
    assert!(matches!(directive.ordering.queue, Queue::Default));
    let end = outline(&line("omp endtargetteamsdistributeparalleldo"), Language::Fortran).unwrap();
    assert_eq!((end.name.as_str(), end.association), ("target teams distribute parallel do", Association::End));
}

#[test]
fn sections_keep_their_parts() {
    let (directive, _) = host("omp target update to(present: s.p[i][ns::lo : c ? 1 : 2 : 3])", Language::Cxx);
    let reference = &directive.data[0].reference;
    let [Subscript::Index(_), Subscript::Range { start: Some(start), end: Some(end), stride: Some(_) }] =
        &reference.section[..]
    else {
        panic!("{reference:?}")
    };
    assert_eq!([&reference.base.text, &start.text, &end.text], ["s.p", "ns::lo", "c ? 1 : 2"]);
}

#[test]
fn defaultmap_changes_one_category() {
    let HostAction::Compute(compute) = host("omp target defaultmap(none: scalar)", Language::C).0.action else {
        panic!()
    };
    assert_eq!((compute.implicit.scalar, compute.implicit.pointer), (ImplicitRule::Refuse, ImplicitRule::Translate));
}

#[test]
fn a_metadirective_is_the_directive_for_the_gpu() {
    let directive = "omp metadirective default(simd) when(device={arch(\"nvptx\")}: teams distribute collapse(2))";
    assert_eq!(innermost_loop(directive).levels.gang, Some(1));
    assert_eq!(outline(&line(directive), Language::C).unwrap().association, Association::Loop);
}

#[test]
fn mistakes_get_a_way_forward() {
    for (directive, help) in [
        ("acc paralel loop", "did you mean `parallel`?"),
        ("acc parallel lop", "did you mean `loop`?"),
        ("acc enter dta copyin(a)", "did you mean `enter data`?"),
        ("acc data copyni(a)", "did you mean `copyin`?"),
        ("acc loop firstprivate(a)", "it belongs on `parallel`, `serial`"),
        ("omp target map(tofro: a)", "did you mean `tofrom`?"),
    ] {
        assert_eq!(read(directive, Language::C).unwrap_err().help.as_deref(), Some(help), "{directive}");
    }
}

#[test]
fn malformed_directives_are_errors() {
    for directive in [
        "acc",
        "acc loop seq gang",
        "acc loop collapse(0)",
        "acc parallel if(a) if(b)",
        "acc data copy(a[0:n)",
        "acc data copy(a,,b)",
        "acc data copy(a[0:n].b)",
        "acc update",
        "acc loop reduction(s)",
        "omp target enter data map(from: a)",
        "omp distribute parallel",
        "omp target if(parallel: é)",
    ] {
        assert!(read(directive, Language::C).is_err(), "{directive}");
    }
}

#[test]
fn a_directive_with_any_one_character_removed_is_read_or_refused_at_its_line() {
    for whole in [
        "acc parallel loop gang(dim:2,static:*) tile(*,2) wait(devnum:0:queues:1) reduction(+:é) copy(zero:a[1:n][:])",
        "omp target teams distribute parallel do map(iterator(i=0:n:2),to:a(i)%b) linear(val(k):2) if(target:'x')",
        "omp metadirective when(device={kind(gpu)},user={condition(1)}:simd) otherwise()",
        "omp declare mapper(own: type(t) :: v) map(v, v%p)",
    ] {
        for (at, character) in whole.char_indices().skip("omp".len()) {
            let damaged = [&whole[..at], &whole[at + character.len_utf8()..]].concat();
            for language in [Language::Cxx, Language::Fortran] {
                let errors = [outline(&line(&damaged), language).err(), read(&damaged, language).err()];
                assert!(errors.iter().flatten().all(|error| error.span.is_some()), "{damaged}");
            }
        }
    }
}
