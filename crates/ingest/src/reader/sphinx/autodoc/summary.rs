//! autosummary's table of names, each with the first sentence of its docstring.

use super::entry::Entry;
use super::find;
use super::options::Options;
use super::writing::Reference;
use crate::format::Format;
use crate::format::rst::{adornment, field};
use crate::python::Object;
use crate::reader::docstring::{self, Section};
use crate::reader::sphinx::{Directive, Markup};
use crate::writer::code_span;

scopewell_page::patterns! {
    ENTRY = r"\A~?[A-Za-z_][\w.]*";
    SENTENCE_END = r"\.\s";
    ABBREVIATION = r"(?:\bet al|\bi\.e|\be\.g|\bvs)\z";
}

pub(super) fn write<'s, M: Markup<'s>>(reference: &mut Reference<'_, 's, M>) -> Result<(), String> {
    let Reference { program, options, directive, .. } = *reference;
    let markup = &mut *reference.markup;
    let lines = [&[directive.argument], directive.lead, directive.content].concat();
    let mut entries = Vec::new();
    let outer = markup.writer().open_named("table");
    write_row(["Name", "Summary"], markup)?;
    for written in lines.iter().filter_map(|line| Some(ENTRY.find(line.trim())?.as_str())) {
        let name = written.trim_start_matches('~');
        let entry = find(name, program, options, markup.document());
        let sentence = entry.as_ref().map(|entry| first_sentence(entry, options)).unwrap_or_default();
        program.spend(entry.as_ref().and_then(|entry| entry.docstring.as_ref()).map_or(0, String::len))?;
        let shown = if written.starts_with('~') { name.rsplit('.').next().unwrap_or(name) } else { name };
        write_row([&code_span(shown), &sentence], markup)?;
        if entry.is_none() {
            markup.document().lacks_object(name, directive.source);
        }
        entries.extend(entry);
    }
    markup.writer().close_to(outer);
    match directive.option("toctree") {
        Some(folder) if options.flag("autosummary_generate") != Some(false) => write_pages(&entries, folder, reference),
        _ => Ok(()),
    }
}

fn write_row<'s>([name, sentence]: [&str; 2], markup: &mut impl Markup<'s>) -> Result<(), String> {
    let (writer, document) = markup.output();
    let table = writer.open_named("tr");
    let row = writer.open_named("td");
    writer.text(name);
    writer.close_to(row);
    writer.open_named("td");
    document.nested(writer, |writer, document| document.write(Format::Rst, sentence, writer))?;
    writer.close_to(table);
    Ok(())
}

fn first_sentence(entry: &Entry, options: &Options<'_>) -> String {
    let sections = docstring::sections(entry.docstring.as_deref().unwrap_or_default(), options.styles());
    let Some(Section::Text(lines)) = sections.first() else { return String::new() };
    let lines = lines.iter().skip_while(|line| line.is_empty() || adornment(line).is_some());
    let is_prose = |line: &&String| {
        !line.is_empty()
            && !line.starts_with([' ', '>'])
            && !line.starts_with("..")
            && adornment(line).or(field(line).map(|_| ':')).is_none()
    };
    let paragraph = lines.take_while(is_prose).map(String::as_str).collect::<Vec<_>>().join(" ");
    let mut ends = SENTENCE_END.find_iter(&paragraph).map(|end| paragraph.split_at(end.start()).0);
    match ends.find(|sentence| !ABBREVIATION.is_match(sentence)) {
        Some(sentence) => format!("{sentence}."),
        None => paragraph.strip_suffix("::").map_or(paragraph.clone(), |lead| format!("{lead}.")),
    }
}

/// The build makes a page for each entry. No file stands for those, so they follow the table instead.
fn write_pages<'s, M: Markup<'s>>(
    entries: &[Entry],
    folder: &str,
    reference: &mut Reference<'_, 's, M>,
) -> Result<(), String> {
    let Reference { program, directive: summary, .. } = *reference;
    let markup = &mut *reference.markup;
    let Some(settings) = markup.document().python_settings() else { return Ok(()) };
    let directive = Directive { argument: "", lead: &[], options: Vec::new(), content: &[], ..*summary };
    let options = Options::of(&directive, &settings.options);
    for entry in entries {
        if !markup.document().may_stand_in_for(folder, &entry.path) {
            continue;
        }
        // The pages of what is inside it depend on the site's own templates.
        if matches!(entry.object, Object::Module(_)) && summary.option("recursive").is_some() {
            markup.document().needs_build(summary.source);
        }
        Reference { program, options: &options, directive: &directive, markup }.write_root(entry)?;
    }
    Ok(())
}
