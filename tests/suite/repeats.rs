//! A statement that differs from an earlier one only in its digits is not parsed again. A comment
//! in it or a blank after it makes the parser read it all the same, so the two ways can be compared.

use ptxfmt::Selection;
use ptxfmt::ast::Operand;

use crate::invariants::{format, style};

/// Each `#` becomes a digit.
const STATEMENTS: &[&str] = &[
    "add.s32             %r#, %r##, #;",
    "add.s32             %r#, %rd#, -##;",
    "add.s## %r#, %r#, ##########;",
    "mov.b64             %rd#, ###################;",
    "mov.f32             %f#, #f3F8#####;",
    "mov.f64             %rd#, 0d#############0##;",
    "mov.b32             %r#, #x#;",
    "mov.b32             %r#, (# + #) / #;",
    "mov.f32             %f#, #.#;",
    "mov.u32             %r#, %envreg#;",
    "@%p# bra            $L#;",
    "@!%p# ld.shared.v#.b32 {%r#, %r#}, [tile+##];",
    "ld.b32.global       %r#, [%rd#+-#];",
    "ld.const[#].b32     %r#, [%rd#];",
    "st.global.b32\n        [%rd#+#],\n        %r#;",
    "st.global.b32\n        [%rd#+#],\n        a_name_so_long_that_the_statement_has_to_be_broken_into_several_lines_#;",
    "bar.sync            ##;",
    "vadd.u32.u32.u32    %r#, %r#.b#, %r#;",
    "ret lop#;",
    ".loc # ## #",
    ".loc 1 # 1, function_name $L#, inlined_at 1 # 1",
    ".loc 1 # 1\n, function_name $L#, inlined_at 1 # 1",
    "$L#:",
    "$L#:\n.branchtargets $L#;",
    "loop#:",
    "{\n        .reg .b64 %r<#>;\n        add.s32             %r#, %r##, #;\n    }",
    "// a comment #",
    "ret;\n    // a comment #\n    //\n    ret;",
    "/* a comment */ ret;",
    "ret; // a comment",
    "// ptxfmt: off\n    add.s32 %r#,%r#,#;\n    // ptxfmt: on",
];

fn kernel(random: &mut fastrand::Rng) -> String {
    let mut text = String::from(
        ".version 8.0\n.target sm_80\n.address_size 64\n.file 1 \"a.cu\"\n.entry k()\n{\n    \
         .reg .pred %p<8>;\n    .reg .b32 %r<80>;\n    .reg .b64 %rd<9>;\n    .reg .f32 %f<9>;\n    \
         .shared .b32 tile[8];\n",
    );
    let chosen = random.choose_multiple(STATEMENTS, 4);
    for _ in 0..60 {
        let statement = random.choice(&chosen).unwrap();
        let indent = if statement.ends_with(':') { "" } else { "    " };
        text += random.choice([indent, indent, indent, "\n    ", "\n\n    ", "\t"]).unwrap();
        // A leading 0 makes a number octal, where an 8 is a syntax error that stops formatting.
        let digits = random.choice(["01234567", "1234567", "0123456789"]).unwrap().as_bytes();
        let fill = |it| if it == '#' { digits[random.usize(..digits.len())].into() } else { it };
        text.extend(statement.chars().map(fill).chain(['\n']));
    }
    text + "}\n"
}

fn describe(operand: Operand) -> String {
    let parts: Vec<String> = operand.parts().map(describe).collect();
    let constant = operand.constant();
    format!("{:?} {:?} {constant:?} {parts:?}", operand.kind(), operand.span())
}

fn meaning(source: &str) -> Vec<String> {
    let module = ptxfmt::parse(source.as_bytes());
    let instructions = module.functions().flat_map(|function| function.instructions());
    let instructions = instructions.map(|it| {
        let operands: Vec<String> =
            it.guard().into_iter().chain(it.operands()).map(describe).collect();
        format!("{:?} {:?} {operands:?}", it.span(), it.op())
    });
    let findings = ptxfmt::lint(source.as_bytes(), Selection::named("spec").unwrap());
    let findings =
        findings.iter().map(|it| format!("{:?} {} {:?}", it.span, it.message, it.origin));
    instructions.chain(findings).collect()
}

#[test]
fn a_repeat_means_what_it_would_if_it_were_parsed() {
    for seed in 0..300 {
        let text = kernel(&mut fastrand::Rng::with_seed(seed));
        let repeated = meaning(&text.replace(';', "    ;").replace('\n', "\r\n"));
        let parsed = meaning(&text.replace(';', "/**/;").replace('\n', " \n"));
        assert_eq!(repeated, parsed, "in:\n{text}");
    }
}

#[test]
fn a_repeat_is_laid_out_as_it_would_be_if_it_were_parsed() {
    let mut compared = 0;
    for seed in 0..300 {
        let text = kernel(&mut fastrand::Rng::with_seed(seed));
        let style = &style(if seed % 2 == 0 { 0 } else { seed as u8 });
        let formatted = |text: &str| {
            let text = String::from_utf8(format(text.as_bytes(), style)?).unwrap();
            Some(text.replace(" \n", "\n"))
        };
        let repeated = formatted(&text);
        assert_eq!(repeated, formatted(&text.replace('\n', " \n")), "in:\n{text}");
        compared += usize::from(repeated.is_some());
    }
    assert!(compared > 100, "only {compared} texts could be formatted");
}
