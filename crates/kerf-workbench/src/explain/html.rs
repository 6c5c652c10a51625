//! An explanation as one page that needs no other file. Everything that comes from the input is escaped.
//!
//! An element's `data-of` lists the values of the input that it belongs to, and a click lights up all that share one.

use std::collections::HashMap;

use html_escape::{encode_double_quoted_attribute, encode_text};
use kerf_ir::{Type, Value};
use kerf_legalize::Handling;
use kerf_target::Cell;

use super::{Explanation, Line, Stage};
use crate::Report;
use crate::check::Mark;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

impl Explanation {
    /// The stages side by side, and the table of what is legal.
    pub fn html(&self) -> String {
        let title = format!("{} on {}", self.subject, self.report.name);
        let (title, stages): (_, String) = (encode_text(&title), self.stages.iter().map(stage).collect());
        format!(
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>\n{STYLE}</style>\n\
             <h1>{title}</h1>\n<p>Click a value or a line to light up its parts and instructions. Click a heading to \
             fold its stage.</p>\n<main>\n{stages}</main>\n{}<script>\n{SCRIPT}</script>\n</html>\n",
            grid(&self.report)
        )
    }
}

fn stage(stage: &Stage) -> String {
    let names: HashMap<_, _> = stage.names.iter().map(|(name, wholes)| (name.as_str(), &wholes[..])).collect();
    let word = |word: &str| {
        let name = word.trim_end_matches(is_separator);
        match names.get(name).filter(|wholes| !wholes.is_empty()) {
            Some(wholes) => format!("<var{}>{}</var>{}", belonging(wholes), encode_text(name), &word[name.len()..]),
            None => encode_text(word).into_owned(),
        }
    };
    let line = |Line { text, source }: &Line| {
        let source = if *source == Value::NONE { String::new() } else { belonging(&[*source]) };
        format!("<div{source}>{}</div>", text.split_inclusive(is_separator).map(word).collect::<String>())
    };
    let lines: String = stage.lines.iter().map(line).collect();
    format!("<details open id=\"{0}\"><summary>{0}</summary><pre>{lines}</pre></details>\n", stage.title)
}

fn is_separator(letter: char) -> bool {
    " ,:()".contains(letter)
}

fn belonging(values: &[Value]) -> String {
    format!(" data-of=\"{}\"", values.iter().map(|value| value.0.to_string()).collect::<Vec<_>>().join(" "))
}

fn grid(report: &Report) -> String {
    let head: String = report.types.iter().map(|ty| format!("<th>{ty}</th>")).collect();
    let row = |(op, cells): &(kerf_ir::Op, Vec<_>)| {
        let squares: String = report.types.iter().map(|&ty| square(cells, ty)).collect();
        format!("<tr><th>{}</th>{squares}</tr>\n", op.name())
    };
    let rows: String = report.rows.iter().map(row).collect();
    format!(
        "<h2>Legality</h2>\n<p>Point at a square for its plans.</p>\n<table>\n<thead><tr><td></td>{head}</tr></thead>\n\
         {rows}</table>\n"
    )
}

fn square(cells: &[(Cell, Handling)], ty: Type) -> String {
    let note = |(cell, handling): &(Cell, Handling)| match handling {
        Handling::Legal => format!("{cell}: legal"),
        Handling::Expanded(recipe) => format!("{cell}: {recipe}"),
        Handling::Missing => format!("{cell}: no plan"),
    };
    let notes = cells.iter().filter(|(cell, _)| cell.ty == ty).map(note).collect::<Vec<_>>().join("\n");
    match Mark::of(cells, ty) {
        Mark::Absent => "<td></td>".to_owned(),
        mark => {
            format!("<td class=\"{0}\" title=\"{1}\">{0}</td>", mark.word(), encode_double_quoted_attribute(&notes))
        }
    }
}
