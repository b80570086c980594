//! A whole program: many regions, a copy of each without its directives, and a driver that compares the two.

use fastrand::Rng;
use itertools::Itertools;

use super::dialect::{Dialect, Header};
use super::directives::Form;
use super::statements::Writer;

const REGIONS: usize = 12;

/// Gives the file's name and text.
pub fn generate(seed: u64) -> (String, String) {
    let mut random = Rng::with_seed(seed);
    let c = if seed % 3 == 2 { Dialect::FlatC } else { Dialect::C };
    let dialect = if seed.is_multiple_of(2) { c } else { Dialect::Fortran };
    let is_openacc = seed % 4 < 2 || seed % 8 >= 4;
    let forms = match is_openacc {
        true => &[Form::Parallel, Form::Kernels, Form::Parallel, Form::Kernels, Form::Parallel, Form::Serial][..],
        false => &[Form::Teams, Form::Target, Form::Teams],
    };
    let (mut procedures, mut comparisons) = (String::new(), String::new());
    for number in 0..REGIONS {
        let mut writer = Writer {
            dialect,
            form: forms[number % forms.len()],
            lines: Vec::new(),
            scalars: Vec::new(),
            tables: Vec::new(),
            reduces_histogram: random.u32(..6) == 0,
            loops_left: random.usize(1..=6),
            random: random.fork(),
        };
        let is_large = number == 0;
        let may_overlap = writer.form == Form::Kernels && random.u32(..3) > 0;
        if is_large {
            writer.patchwork()
        } else {
            writer.region(!may_overlap)
        }
        let in_order = writer.lines.iter().filter(|line| !line.starts_with(dialect.sentinel()));
        procedures += &writer.procedure(&format!("region_{number}"), writer.lines.iter());
        procedures += &writer.procedure(&format!("in_order_{number}"), in_order);
        let (is_large, may_overlap) = (u8::from(is_large), u8::from(may_overlap));
        let call = format!("compare({number}, region_{number}, in_order_{number}, {is_large}, {may_overlap})");
        comparisons += &dialect.choose(format!("  {call};\n"), format!("  call {call}\n"));
    }
    let foreign = format!("{}{}", dialect.sentinel(), if is_openacc { "omp" } else { "acc" });
    let driver = dialect.choose(include_str!("driver.c"), include_str!("driver.f90"));
    let driver = driver.lines().filter(|line| !line.starts_with(&foreign)).join("\n");
    let array = if dialect == Dialect::FlatC { "long *name" } else { "long (*name)[w][w]" };
    let text = driver.replace("@PROCEDURES@", &procedures).replace("@COMPARISONS@", &comparisons);
    (format!("seed_{seed}.{}", dialect.choose("c", "f90")), text.replace("@ARRAY@", array) + "\n")
}

impl Writer {
    /// A product or a transposition, which is run on arrays large enough to be tiled.
    fn patchwork(&mut self) {
        let dialect = self.dialect;
        let element = |writer: &mut Self, array, mut subscripts: [&str; 2]| {
            writer.random.shuffle(&mut subscripts);
            let [x, y] = subscripts.map(|index| format!("{index}{}", writer.pick(&["", "", " + 1", " - 2"])));
            dialect.element(array, &[x, y, "0".to_owned()])
        };
        let open = |index, extent| {
            dialect.open_loop(&Header { index, first: "2".into(), last: format!("{extent} + 1"), step: 1 }, true)
        };
        let name = if self.form.is_openacc() { "parallel loop" } else { "target teams loop" };
        self.directive(&format!("{name} collapse(2) private(t0)"));
        self.scalars.push("t0".to_owned());
        let (result, first) = (element(self, "c", ["i", "j"]), element(self, "a", ["i", "j"]));
        self.lines.extend([open("i", "n"), open("j", "m"), dialect.assign("t0", &first)]);
        if self.chance(60) {
            let sum = self.pick(&["t0", &result]);
            let product = format!("{} * {}", element(self, "a", ["i", "k"]), element(self, "b", ["k", "j"]));
            self.lines.extend([open("k", "p"), dialect.assign(sum, &format!("{sum} + {product}")), dialect.end("do")]);
        }
        let last = format!("{result} + t0 - {}", element(self, "b", ["i", "j"]));
        self.lines.extend([dialect.assign(&result, &last), dialect.end("do"), dialect.end("do")]);
    }

    fn procedure<'a>(&self, name: &str, lines: impl Iterator<Item = &'a String>) -> String {
        let scalars = self.scalars.iter().map(|scalar| format!(", {scalar}")).join("");
        let tables = self.tables.iter().map(|(table, length)| match *length {
            _ if !self.dialect.is_c() => format!(", {table}(0:{length} - 1)"),
            "40" => format!(", {table}[40]"),
            _ => format!(", {table}_data[64], *{table} = {table}_data"),
        });
        let template = self.dialect.choose(include_str!("procedure.c"), include_str!("procedure.f90"));
        let locals = scalars + &tables.collect::<String>();
        template.replace("@NAME@", name).replace("@LOCALS@", &locals).replace("@REGION@", &{ lines }.join("\n"))
    }
}
