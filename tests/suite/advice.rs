//! What a finding advises, and that its fix mends the fault.

use ptxfmt::Finding;

use crate::support::select;

fn module(header: &str, statement: &str) -> String {
    format!(
        "{header}\n.address_size 64\n.shared .b32 tile;\n.entry k()\n{{\n  .reg .u32 %t, count;\n  \
         .reg .f32 %f<9>, %sum, %w;\n  .reg .b32 %r<9>;\n  .reg .f16 %h;\n  .reg .u64 %rd; // last\n\n  \
         {statement}\nDONE:\n  ret;\n}}\n"
    )
}

const HEADER: &str = ".version 8.5\n.target sm_90";

fn findings(text: &str) -> Vec<Finding> {
    ptxfmt::lint(text.as_bytes(), select("spec"))
}

/// The message and the help of the first finding, and the text after its fix, which is valid.
#[track_caller]
fn advise(text: &str) -> (String, Option<String>) {
    let finding = findings(text).remove(0);
    let fixed = finding.fix.map(|fix| {
        let mut fixed = text.to_owned();
        fixed.replace_range(fix.span.range(), &fix.replacement);
        assert_eq!(findings(&fixed), [], "{fixed}");
        fixed
    });
    (format!("{} | {}", finding.message, finding.help.unwrap_or_default()), fixed)
}

/// `mended` is a part of the text after the fix, or empty if there is none.
#[track_caller]
fn check(statement: &str, said: &str, mended: &str) {
    let (advice, fixed) = advise(&module(HEADER, statement));
    assert!(advice.contains(said), "{statement}: {advice}");
    match fixed {
        Some(fixed) => assert!(!mended.is_empty() && fixed.contains(mended), "{fixed}"),
        None => assert_eq!(mended, "", "{statement} has no fix"),
    }
}

#[test]
fn a_mnemonic_gets_the_one_change_that_mends_it() {
    let mma = |modifiers: &str| {
        format!(
            "mma{modifiers} {{%f0, %f1, %f2, %f3}}, {{%r0, %r1}}, {{%r2}}, {{%f0, %f1, %f2, %f3}};"
        )
    };
    for (modifiers, said) in [
        (".sync.aligned.m16n8k8.row.col.f32.f16.f16", "the fourth type is missing | add `.f32`"),
        (".sync.aligned.m16n8k8.row.col.f16.f16.f32", "add `.f32` before the first `.f16`"),
        (".sync.aligned.m16n8k8.row.row.f32.f16.f16.f32", "write `.row.col`"),
        (".m16n8k8.f32.f16.f16.f32", "needs `.sync.aligned.row.col`"),
    ] {
        check(&mma(modifiers), said, "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 ");
    }
    check("mul.u32.lo %t, %t, %t;", "write `mul.lo.u32`", "mul.lo.u32 ");
    check("add %f0, %f1, %f2;", "add `.f32`", "add.f32 ");
    check("ld.f32.f32 %f0, [%rd];", "remove one `.f32`", "ld.f32 ");
    check("ld.global.b32 %r0, [tile];", "did you mean `ld.shared.b32`?", "ld.shared.b32 ");
    check("ld.v4.f32 {%f0, %f1}, [%rd];", "write `.v2` in place of `.v4`", "ld.v2.f32 ");
    check("fma.f32 %f0, %f1, %f2, %f3;", "`.rn`, `.rz`, `.rm` or `.rp` | ", "");
}

#[test]
fn what_ptxas_merely_tolerates_is_no_advice() {
    let ldmatrix = "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%h}, [tile];";
    let (advice, _) = advise(&module(HEADER, ldmatrix));
    assert!(advice.ends_with("is 32 bits wide | use a register of type `.b32`"), "{advice}");
    check("add.u64 %t, %t, %t;", "`.b64` or `.u64`, or write `add.u32`", "add.u32 ");
    check("st.u32 %t, [%rd];", "write `[%rd], %t`", "st.u32 [%rd], %t;");
    check("add.u32 %t, %t, 2.0;", "write `2`", "%t, 2;");
    check("add.u32 %t, %t, 2.5;", "write an integer", "");
    check("mov.f32 %f0, 0x3F800000;", "`0f3F800000`", "%f0, 0f3F800000;");
}

#[test]
fn an_undeclared_name_gets_one_that_fits_or_a_declaration() {
    check(
        "add.f32 %v, %f0, %f1;",
        "| declare it with `.reg .f32 %v;`",
        "// last\n  .reg .f32 %v;\n\n",
    );
    check("add.f32 %f0, %f0, coumt;", "is not declared | ", "");
    check("add.u32 %t, %t, coumt;", "did you mean `count`?", "%t, count;\nDONE");
    check("mov.b64 %x3, %rd; add.f64 %x1, %x3, %x3;", "`.reg .f64 %x<4>;`", ".reg .f64 %x<4>;");
    check("@done bra DONE;", "`.reg .pred done;`", ".reg .pred done;");
    check("bra DONF;", "did you mean `DONE`?", "bra DONE;");
    check("add.f32 %f0, w, %f1;", "did you mean `%w`?", "%f0, %w, %f1");
    check("mov.u32 %t, threadIdx.x;", "did you mean `%tid.x`?", "%t, %tid.x;");
    check("mov.u32 %t, warpSize;", "did you mean `WARP_SZ`?", "%t, WARP_SZ;");
    check("add.u32 %t, blockIdx.y, 1;", "`%ctaid.y`? | a special register has to be copied", "");
    check(".global .u64 g = tid;", "`tid` is not declared | ", "");
    let one_line = format!("{HEADER}\r\n.entry k() {{ mov.u32 %a, 1; }}");
    assert!(advise(&one_line).1.unwrap().contains("{ .reg .u32 %a; mov"));
    let crlf = format!("{HEADER}\r\n.entry k()\r\n{{\r\n\tmov.u32 %a, 1;\r\n}}");
    assert!(advise(&crlf).1.unwrap().contains("{\r\n\t.reg .u32 %a;\r\n\tmov"));
}

#[test]
fn the_header_is_raised_as_little_as_will_do() {
    for (old, statement, new) in [
        (
            ".version 7.0\n.target sm_80",
            "ld.shared::cta.u32 %t, [tile];",
            ".version 7.8\n.target sm_80",
        ),
        (".version 8.5\n.target sm_75", "cp.async.wait_all;", ".version 8.5\n.target sm_80"),
        (
            ".version 7.0 // a\n.target sm_80",
            "wgmma.fence.sync.aligned;",
            ".version 8.0 // a\n.target sm_90a",
        ),
        (".version 7.0\n.target sm_80", "mov.u32 %t, %clusterid.x;", ".version 7.8\n.target sm_90"),
    ] {
        assert_eq!(advise(&module(old, statement)).1, Some(module(new, statement)));
    }
}

#[test]
fn a_half_typed_statement_is_blamed_and_not_the_next() {
    for unfinished in ["add.f32 %f0,", "ld.f32 %f0, [", "ld.f32 %f0, [%rd", "mov.b64 %rd, {%r0,"] {
        for next in
            ["mul.f32 %f1, %f1, %f1;", "bra DONE;", "ret;", "@%p ret;", "NEXT:", ".reg .b32 a;"]
        {
            let text = module(HEADER, &format!("{unfinished} // here\n  {next}"));
            let (found, end) = (findings(&text), text.find(" // here").unwrap());
            assert!(found[0].message.contains("unfinished"), "{text}{found:?}");
            assert_eq!(found[0].span.range().end, end, "{text}");
        }
    }
}

#[test]
fn slips_of_syntax_and_of_the_header_have_fixes() {
    check("add.f32 %f0, %f1, %f2,;", "remove the `,`", "%f1, %f2;");
    check("mov.f32 %f0, 1.5f;", "the only suffix", "%f0, 1.5;");
    check("mov.u64 %rd, 1ull;", "the only suffix", "%rd, 1U;");
    check(".local .align 4.b8 x[4];", "put a space", ".align 4 .b8");
    check(".global .f32 x = -2;", "decimal point", "x = -2.0;");
    check(".shared::cta .b8 x;", "only for instructions", ".shared .b8 x;");
    for (old, new) in [
        (".version 7.9 .target sm_80", ".version 7.8 .target sm_80"),
        (".version 8.0 .target sm_80a", ".version 8.0 .target sm_80"),
        (".target sm_80", ".version 7.0\n.target sm_80"),
    ] {
        assert_eq!(advise(old).1.unwrap(), new);
    }
    let bounded = advise(&format!("{HEADER} .entry k() .maxntid 64, 1 .reqntid 32 {{ }}"));
    assert!(bounded.1.unwrap().ends_with("k()  .reqntid 32 { }"));
}
