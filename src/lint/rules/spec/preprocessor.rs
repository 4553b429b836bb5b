use crate::lint::rules::prelude::*;
use crate::source::Span;

pub const RULE: Rule = Rule {
    name: "preprocessor",
    group: Group::Spec,
    summary: "A file that needs the C preprocessor, and so is formatted but not checked.",
    explanation: "\
`ptxas` does not take `#include`, `#define` or `#if`, but some projects run `cpp` first. What such \
a file means depends on its macros, so no other rule looks at it. This is a note, which never \
fails a run. To check the file, lint what the preprocessor makes of it: \
`cpp -P kernel.ptx | ptxfmt lint -`.",
    bad: "#define ONE 1\nmov.u32 %r1, ONE;\n",
    good: "mov.u32 %r1, 1;\n",
    checks: &[Check::Module(check)],
};

fn check(context: &ModuleContext, report: &mut Report) {
    let Some(line) = context.module.preprocessed else { return };
    let length =
        context.text(line).iter().take_while(|byte| !matches!(byte, b'\r' | b'\n')).count();
    report
        .note(
            Span::new(line.start, line.start + length as u32),
            "this file needs the C preprocessor, so only its layout is checked",
        )
        .help("to check its code, pipe it through `cpp -P` into `ptxfmt lint -`");
}
