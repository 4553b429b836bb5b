//! Each `NAME.in.ptx` in `tests/fixtures/format` formats as `NAME.out.ptx`, which is stable.
//! `SNAPSHOTS=overwrite cargo test` writes the outputs anew. Names that start with `kept` are
//! formatted with the settings that keep rows of instructions and indented loops.

use ptxfmt::{InstructionRows, LoopIndent, ModifierOrder, Style};
use snapbox::{Data, assert_data_eq};

use crate::invariants::format;
use crate::support::fixtures;

fn styled(source: &str, change: impl FnOnce(&mut Style)) -> String {
    let mut style = Style::default();
    change(&mut style);
    String::from_utf8(format(source.as_bytes(), &style).unwrap()).unwrap()
}

#[test]
fn inputs_format_as_their_outputs() {
    for path in fixtures("format") {
        let Some(stem) = path.to_str().unwrap().strip_suffix(".in.ptx") else { continue };
        let settings = |style: &mut Style| {
            if path.file_name().unwrap().as_encoded_bytes().starts_with(b"kept") {
                style.instruction_rows = InstructionRows::Keep;
                style.loop_indent = LoopIndent::Keep;
            }
        };
        let text = styled(&std::fs::read_to_string(&path).unwrap(), settings);
        assert_data_eq!(&text, Data::read_from(format!("{stem}.out.ptx").as_ref(), None).raw());
        assert_eq!(styled(&text, settings), text);
    }
}

#[test]
fn each_option_has_its_effect() {
    let source = "{ld.u32.global a,[b];// c\n}";
    let statement = |change: fn(&mut Style)| {
        let text = styled(source, |style| {
            (style.operand_column, style.comment_column) = (0, 0);
            change(style);
        });
        text["{\n".len()..text.len() - "\n}\n".len()].to_owned()
    };
    assert_eq!(statement(|_| {}), "    ld.global.u32 a, [b]; // c");
    assert_eq!(statement(|it| it.indent_width = 2), "  ld.global.u32 a, [b]; // c");
    assert_eq!(statement(|it| it.use_tabs = true), "\tld.global.u32 a, [b]; // c");
    assert_eq!(statement(|it| it.operand_column = 16), "    ld.global.u32   a, [b]; // c");
    assert_eq!(statement(|it| it.comment_column = 24), "    ld.global.u32 a, [b];   // c");
    assert_eq!(
        statement(|it| it.modifier_order = ModifierOrder::Keep),
        "    ld.u32.global a, [b]; // c"
    );
    assert_eq!(statement(|it| it.line_width = 25), "    ld.global.u32 a, [b]; // c");
    assert_eq!(
        statement(|it| it.line_width = 24),
        "    ld.global.u32\n        a,\n        [b]; // c"
    );
}

#[test]
fn a_huge_list_has_even_rows() {
    let text = styled(&format!(".global .b8 a[] = {{{}7}};", "7,".repeat(4799)), |_| {});
    let rows: Vec<_> = text.lines().filter(|line| line.starts_with(' ')).collect();
    assert_eq!(rows.len(), 300);
    assert!(rows.iter().all(|row| row.matches('7').count() == 16));
}

/// A huge list reaches the printer in parts, which end in the middle of rows.
#[test]
fn a_huge_table_keeps_its_rows() {
    let rows = vec![format!("    {}", ["7"; 19].join(", ")); 300].join(",\n");
    let table = format!(".global .b8 a[] = {{\n{rows}\n}};\n");
    assert!(styled(&table.replace(", ", ","), |_| {}) == table);
}

/// A large file is read in parts, which are cut where a function seems to end.
#[test]
fn text_that_only_looks_like_the_end_of_a_function_is_not_one() {
    let decoy = "\n}\n.entry  decoy ( )\n".repeat(4000);
    let functions = ".entry  k ( ) { ret ;\n}\n".repeat(4000);
    let tidy = ".entry k()\n{\n    ret;\n}\n".repeat(4000);
    for kept in [
        format!("/*{decoy}*/\n"),
        format!(".pragma \"{decoy}\";\n"),
        format!("// ptxfmt: off\n{functions}// ptxfmt: on\n"),
    ] {
        let text = styled(&format!(".version 8.5\n{functions}{kept}{functions}"), |_| {});
        assert!(text == format!(".version 8.5\n{tidy}{kept}{tidy}"), "{}", &kept[..20]);
    }
}
