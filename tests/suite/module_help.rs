//! What the fixtures cannot mark: the help of a finding, and files that have no line to mark.

use ptxfmt::Finding;

use crate::support::select;

fn only_finding(source: &str) -> Finding {
    let mut findings = ptxfmt::lint(source.as_bytes(), select("spec"));
    assert_eq!(findings.len(), 1, "{source}: {findings:#?}");
    findings.remove(0)
}

#[test]
fn a_faulty_header_gets_one_finding() {
    for (source, message) in [
        ("", "has no code"),
        ("// nothing\n", "has no code"),
        (".entry k {}", "does not start with `.version` and `.target`"),
        (".target sm_80 .entry k {}", "does not start with `.version`"),
        (".version 8.0 .entry k {}", "not followed by `.target`"),
        (".target sm_80 .version 8.0 .address_size 64", "must come first"),
        (".version 8.0 .address_size 64 .target sm_80", "right after `.version`"),
        (".version 8.0 .target sm_80 .version 8.0 .target sm_80", "already has"),
        (".version 7.9 .target sm_80", "no PTX version"),
        (".version 8.0 .target sm_81", "no target"),
        (".versoin 8.0\n.target sm_80", "did you mean `.version`?"),
    ] {
        let finding = only_finding(source);
        assert!(finding.message.contains(message), "{source}: {finding:?}");
    }
}

#[test]
fn common_slips_get_help() {
    for (statement, help) in [
        ("ld.u32 a, [p+a];", "compute any other with `add`"),
        ("ld.u32 a, [p*4];", "no scale"),
        ("add.u32 a, a a;", "separated by `,`"),
        ("add.u32 a, a, a,;", "remove the `,`"),
        ("@q L: ret;", "a label cannot have a guard"),
        ("@q @q ret;", "only one"),
        (".local .b8 .align 4 x[4];", "before the type"),
        (".local .align 2*2 .b8 x[4];", "not an expression"),
        (".local .align 4.b8 x[4];", "put a space"),
        (".local .b8 x[2][];", "only the first size"),
        (".reg .b32 x<2> = 1;", "a range of names"),
        (".reg .v3 .b32 x;", "2 or 4"),
        (".global .b8 x[] = \"hi\";", "list the bytes"),
        (".global .visible .b8 x;", "comes first"),
        (".shared::cta .b8 x;", "only for instructions"),
        (".u32 x;", "starts with a state space"),
        (".maxntid 32\n", "between a function's parameters"),
        (".reg .b32 x<2>; mov.b32 x2, x5;", "`x<6>` would cover"),
        ("mov.b32 %x1, %x8;", "%x<9>;"),
    ] {
        let finding = only_finding(&format!(
            ".version 8.0 .target sm_80 .entry k {{\n\
             .reg .b32 a; .reg .b64 p; .reg .pred q;\n{statement}\nret;\n}}"
        ));
        assert!(
            finding.help.as_ref().is_some_and(|it| it.contains(help)),
            "{statement}: {finding:?}"
        );
    }
}

#[test]
fn odd_bytes_are_reported_where_ptxas_sees_them() {
    let module = |rest: &str| format!(".version 8.0\n.target sm_80\n{rest}\n.entry k {{}}\n");
    assert_eq!(only_finding(&module("// a\0b")).rule, "encoding");
    assert_eq!(only_finding(&module(".file 1 \"é//a\"")).rule, "encoding");
    assert_eq!(ptxfmt::lint(module(".file 1 \"a//é\"").as_bytes(), select("spec")), []);
}
