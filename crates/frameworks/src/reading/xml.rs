//! Feeds the elements of an XML file to the reader that knows its root.

use std::io::BufRead;

use model::input::{MAX_PIECE_BYTES, too_long};
use model::text::clip;
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::gathered::Gathered;
use super::limits::UnknownInput;

const MAX_DEPTH: usize = 64;

/// A kind of XML document.
#[derive(Clone, Copy)]
pub struct Document {
    /// The names that its root element may have.
    pub roots: &'static [&'static str],
    pub new: fn() -> Box<dyn XmlReader>,
}

/// Finds the results in one kind of document. `path` names the open elements,
/// from the root to the one that opens or closes.
pub trait XmlReader {
    fn open(&mut self, path: &[String], element: &Element);

    fn text(&mut self, text: &str);

    /// An error means that the document holds no results at all.
    fn close(&mut self, path: &[String], into: &mut Gathered) -> Result<(), String>;
}

pub struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    /// The values of these attributes. One that is absent is empty.
    pub fn attributes<const N: usize>(&self, keys: [&str; N]) -> [String; N] {
        let mut values = [const { String::new() }; N];
        for attribute in self.0.attributes().with_checks(false).flatten() {
            // A no-break space before a key is read as a part of it.
            let key = attribute.key.as_ref().trim_start();
            if let Some(index) = keys.iter().position(|wanted| *wanted == key) {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                values[index] = value.unwrap_or(attribute.value.clone()).into_owned();
            }
        }
        values
    }
}

/// The open elements, and the reader that the root has chosen.
struct Dispatcher<'a> {
    documents: &'a [Document],
    reader: Option<Box<dyn XmlReader>>,
    path: Vec<String>,
}

impl Dispatcher<'_> {
    fn open(&mut self, element: BytesStart) -> Result<(), String> {
        let name = element.name().as_ref().to_owned();
        if name.contains('\u{a0}') {
            return Err(format!(
                "the tag <{}> holds a no-break space, as text from a web page may; \
                 give the file that the tool wrote",
                clip(&name, 40)
            ));
        }
        if self.path.is_empty() {
            let has_root = |document: &&Document| document.roots.contains(&name.as_str());
            let Some(document) = self.documents.iter().find(has_root) else {
                return Err(not_results(&format!("its root is <{}>", clip(&name, 40))));
            };
            self.reader = Some((document.new)());
        }
        self.path.push(name);
        if self.path.len() > MAX_DEPTH {
            return Err(format!(
                "its elements nest deeper than the limit of {MAX_DEPTH}"
            ));
        }
        if let Some(reader) = &mut self.reader {
            reader.open(&self.path, &Element(element));
        }
        Ok(())
    }

    fn text(&mut self, text: &str) {
        if let Some(reader) = &mut self.reader {
            reader.text(text);
        }
    }

    fn close(&mut self, into: &mut Gathered) -> Result<(), String> {
        if let Some(reader) = &mut self.reader {
            reader.close(&self.path, into)?;
        }
        self.path.pop();
        Ok(())
    }
}

fn not_results(why: &str) -> String {
    format!("it is not JUnit XML or CTest's Test.xml: {why}")
}

/// Reads a file that is one of `documents`.
pub(super) fn read(
    input: impl BufRead,
    documents: &[Document],
    mut unknown: UnknownInput,
    into: &mut Gathered,
) -> Result<(), String> {
    let mut xml = quick_xml::Reader::from_reader(input.take(0));
    xml.config_mut().expand_empty_elements = true;
    let mut dispatcher = Dispatcher {
        documents,
        reader: None,
        path: Vec::new(),
    };
    let mut buffer = Vec::new();
    let damage = loop {
        if dispatcher.reader.is_none() {
            unknown.count(&buffer)?;
        }
        buffer.clear();
        xml.get_mut().set_limit(MAX_PIECE_BYTES);
        let event = xml.read_event_into(&mut buffer);
        if xml.get_ref().limit() == 0 {
            return Err(too_long("a piece of XML"));
        }
        match event {
            Ok(Event::Start(element)) => dispatcher.open(element)?,
            Ok(Event::End(_)) => dispatcher.close(into)?,
            Ok(Event::Text(text)) => dispatcher.text(&text.xml10_content()),
            Ok(Event::CData(text)) => dispatcher.text(&text.xml10_content()),
            Ok(Event::GeneralRef(name)) => {
                let reference = format!("&{};", &*name);
                let meaning = quick_xml::escape::unescape(&reference);
                dispatcher.text(meaning.as_deref().unwrap_or(&reference));
            }
            Ok(Event::Eof) if dispatcher.path.is_empty() => break None,
            Ok(Event::Eof) => break Some("it ends inside an element".to_owned()),
            Ok(_) => {}
            Err(why) => break Some(format!("{why}, near byte {}", xml.error_position())),
        }
    };

    if dispatcher.reader.is_none() {
        return Err(not_results("it has no root element, or is cut off"));
    }
    if let Some(why) = damage {
        for suite in into.suites.values_mut() {
            suite.partial = true;
        }
        into.error("", format!("the XML is cut off or damaged: {why}"), "");
    }
    Ok(())
}
