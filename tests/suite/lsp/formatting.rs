use ptxfmt::{Selection, Style};
use serde_json::{Value, json};

use super::{Editor, kernel, list};
use crate::support::{CLEAN, fixtures};

pub fn formatted(text: &str) -> String {
    let new = ptxfmt::format(text.as_bytes(), &Style::default(), Selection::none()).text.unwrap();
    new.map_or(text.into(), |new| String::from_utf8(new).unwrap())
}

fn format_range(editor: &mut Editor, range: std::ops::Range<usize>) -> String {
    let options = json!({ "tabSize": 4, "insertSpaces": true });
    let edits =
        editor.ask("rangeFormatting", json!({ "range": editor.range(range), "options": options }));
    editor.edited(&edits)
}

#[test]
fn edits_give_the_text_of_the_command_line_and_any_part_of_them_keeps_the_program() {
    let (mut editor, mut random) = (Editor::new(), fastrand::Rng::with_seed(2));
    let texts = fixtures("").into_iter().filter_map(|path| std::fs::read_to_string(path).ok());
    for text in texts.filter(|text| ptxfmt::parse(text.as_bytes()).syntax_errors().is_empty()) {
        for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), text] {
            if !ptxfmt::lint(text.as_bytes(), ptxfmt::Selection::none()).is_empty() {
                continue;
            }
            let edits = editor.open("a.ptx", &text).format();
            assert_eq!(editor.edited(&edits), formatted(&text));

            let mut ends = [0; 2].map(|_| text.floor_char_boundary(random.usize(..=text.len())));
            ends.sort();
            let words = |text: &str| formatted(text).split_whitespace().collect::<String>();
            assert_eq!(words(&format_range(&mut editor, ends[0]..ends[1])), words(&text));
        }
    }
}

#[test]
fn edits_touch_only_what_changes() {
    let mut editor = Editor::with(&kernel("\t.reg .b32 %r ;\n    ld.u32.global       %r, [0];"));
    let edits = list(editor.format());
    let changes: Vec<_> = edits
        .iter()
        .map(|it| (editor.covered(&it["range"]), it["newText"].as_str().unwrap()))
        .collect();
    assert_eq!(changes, [("\t", "    "), (" ", ""), ("u32.global", "global.u32")]);
}

#[test]
fn a_range_takes_its_whole_lines_and_no_others() {
    let text = kernel("ret ;  \nexit ;  \nbrkpt ;");
    let (mut editor, start) = (Editor::with(&text), text.find("exit").unwrap());
    let expected = kernel("ret ;  \n    exit;\nbrkpt ;");
    assert_eq!(format_range(&mut editor, start + 1..start + 2), expected);
    assert_eq!(format_range(&mut editor, start..text.find("brkpt").unwrap()), expected);
    assert_eq!(format_range(&mut editor, 0..text.len()), formatted(&text));
}

#[test]
fn very_many_edits_become_blocks_of_lines() {
    let text = kernel(&"\tmov.b32 a,b;neg.s32 a,a; // é😀\n".repeat(3000)).replace('\n', "\r\n");
    let mut editor = Editor::with(&text);
    let edits = editor.format();
    assert!((100..=501).contains(&edits.as_array().unwrap().len()));
    assert!(editor.edited(&edits) == formatted(&text));

    let middle = text.floor_char_boundary(text.len() / 4 * 3);
    let partly = format_range(&mut editor, 0..middle);
    assert!(partly.ends_with(&text[middle + 100..]) && formatted(&partly) == formatted(&text));
    assert!(partly != text);
}

#[test]
fn a_comment_moves_with_its_whole_row_or_not_at_all() {
    let text = kernel("ret; exit; // one\n           // two\nbrkpt ;");
    let (mut editor, start) = (Editor::with(&text), text.find("ret").unwrap());
    let indented = kernel("    ret; exit; // one\n           // two\nbrkpt ;");
    assert_eq!(format_range(&mut editor, start..start + 1), indented);
    let moved = kernel("    // one\n    // two\n    ret;\n    exit;\nbrkpt ;");
    assert_eq!(format_range(&mut editor, start..text.find("two").unwrap()), moved);
}

#[test]
fn what_cannot_be_formatted_is_left_alone() {
    assert_eq!(Editor::with(CLEAN).format(), json!([]));
    assert_eq!(Editor::with(&kernel("ret [;")).format(), Value::Null);
    // It would pass for PTX.
    assert_eq!(Editor::new().open("a.cu", "ret ;").format(), Value::Null);
    assert_eq!(Editor::new().open_as("untitled:1", "cuda-cpp", "ret ;").format(), Value::Null);
}
