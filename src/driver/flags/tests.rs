use super::*;

fn parse(line: &str) -> Result<Flags> {
    Flags::parse(shlex::split(line).unwrap())
}

fn message(outcome: Result<impl std::fmt::Debug>) -> String {
    match outcome {
        Err(Failure::Problem { message, .. }) => message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn values_may_be_joined_or_apart() {
    let flags = parse("-I a -Ib -D X=1 '-DY=a b' -MF d -o out -l m x.o -c -isystem s").unwrap();
    assert_eq!(flags.search_folders().collect::<Vec<_>>(), ["a", "b", "s"].map(Path::new));
    assert_eq!(flags.macros, ["-DX=1", "-DY=a b"]);
    assert_eq!(flags.dependencies, ["-MF", "d"]);
    assert_eq!(flags.operands, [Operand::Linker("-lm".into()), Operand::File("x.o".into())]);
    assert_eq!((flags.goal, flags.output), (Goal::Object, Some("out".into())));
}

#[test]
fn model_flags_never_reach_the_host_compiler() {
    for line in
        ["-fopenacc -fopenmp=libomp -foffload=nvptx-none", "-acc=gpu -mp=gpu -Mvect=simd -Msafeptr=all -tp zen3"]
    {
        let flags = parse(line).unwrap();
        assert_eq!(flags.models, Some(Models { openacc: true, openmp: true, stdpar: false }));
        assert!(flags.host.is_empty() && flags.operands.is_empty(), "{line}");
    }
}

#[test]
fn architectures_come_in_every_spelling() {
    let flags =
        parse("-gpu=cc70,nofma,maxregcount:64 -ta=tesla:cc75 --offload-arch=sm_80 -Xopenmp-target -march=sm_90");
    let gpu = flags.unwrap().gpu;
    assert_eq!((gpu.architectures, gpu.no_fma), (vec![70, 75, 80, 90], true));
    assert_eq!(gpu.others, ["-maxrregcount=64"]);
}

#[test]
fn each_language_takes_its_own_standard() {
    let flags = parse("-std=c11 -std=gnu++20 -std=f2008").unwrap();
    let standards = [Language::C, Language::Cuda, Language::Fortran].map(|language| flags.standard(language));
    assert_eq!(standards, [Some("c11"), Some("gnu++20"), Some("f2008")]);
}

#[test]
fn flags_override_a_fortran_suffix() {
    let options = |line: &str| {
        let flags = parse(line).unwrap();
        let options = flags.fortran_options(flags.inputs().next().unwrap());
        (options.fixed_form, options.line_length, options.preprocess, options.default_real_8)
    };
    assert_eq!(options("a.F"), (true, Some(72), true, false));
    assert_eq!(options("a.F -Mfree -nocpp -r8"), (false, None, false, true));
    assert_eq!(options("a.f90 -Mfixed -Mextend -Mpreprocess"), (true, Some(132), true, false));
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    for flag in ["-gpu=managed", "-gpu=deepcopy", "-acc=multicore", "-Mallocatable=95", "-foffload=disable"] {
        assert_eq!(message(parse(flag)), format!("the flag {flag} is not supported"));
    }
    assert!(message(parse("-fshort-enums").unwrap().check_for_device_code(Language::C)).contains("-fshort-enums"));
    assert_eq!(message(parse("-I")), "the flag -I needs a value");
}

#[test]
fn response_files_nest_but_not_for_ever() {
    let folder = tempfile::tempdir().unwrap();
    let [outer, inner] = ["outer", "inner"].map(|name| folder.path().join(name));
    std::fs::write(&outer, format!("-DA\r\n@{}", inner.display())).unwrap();
    std::fs::write(&inner, "\"-DB=x y\"").unwrap();
    let line = format!("@{}", outer.display());
    assert_eq!(parse(&line).unwrap().macros, ["-DA", "-DB=x y"]);
    std::fs::write(&inner, &line).unwrap();
    assert!(message(parse(&line)).contains("includes itself"));
}
