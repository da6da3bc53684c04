//! Reads one JUnit XML file as a stream.

use std::io::{BufRead, BufReader, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, BytesText, Event};

use crate::limits::{Budget, MAX_FILE_BYTES, MAX_XML_PIECE_BYTES};
use crate::project::Project;
use crate::run::{Ending, Run, Runner};
use crate::{TestResult, TestStatus};

const MAX_DEPTH: usize = 100;

/// Reads a report. Other XML gives nothing.
pub fn read(file: impl Read, project: &Project, budget: &mut Budget) -> Option<Run> {
    let mut reader = Reader::from_reader(BufReader::new(file.take(MAX_FILE_BYTES)).take(0));
    reader.config_mut().expand_empty_elements = true;
    let mut report = Elements { run: Run::new(Runner::Junit), suites: Vec::new(), case: None };
    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut is_report = false;
    while !budget.is_spent() {
        match next_event(&mut reader, &mut buffer) {
            Some(Event::Start(element)) => {
                is_report |= matches!(element.local_name().as_ref(), b"testsuites" | b"testsuite");
                depth += 1;
                if !is_report || depth > MAX_DEPTH {
                    break;
                }
                report.open(&element, project, budget);
            }
            Some(Event::End(element)) => {
                report.close(element.local_name().as_ref(), budget);
                depth -= 1;
                if depth == 0 {
                    report.run.ending = Ending::Whole;
                    break;
                }
            }
            Some(Event::Eof) | None => break,
            Some(_) => {}
        }
        if reader.get_ref().limit() == 0 {
            report.run.ending = Ending::TooLarge;
            break;
        }
    }
    if is_report { Some(report.run) } else { None }
}

fn next_event<'a>(
    reader: &mut Reader<std::io::Take<impl BufRead>>,
    buffer: &'a mut Vec<u8>,
) -> Option<Event<'a>> {
    buffer.clear();
    reader.get_mut().set_limit(MAX_XML_PIECE_BYTES);
    match reader.read_event_into(buffer) {
        Ok(event) => Some(event),
        // The caller tells a piece that is too long from one that is broken.
        Err(_) if reader.get_ref().limit() == 0 => Some(Event::Text(BytesText::new(""))),
        Err(_) => None,
    }
}

struct Elements {
    run: Run,
    suites: Vec<String>,
    case: Option<Case>,
}

struct Case {
    class: String,
    title: String,
    file: Option<String>,
    status: TestStatus,
}

impl Elements {
    fn open(&mut self, element: &BytesStart, project: &Project, budget: &mut Budget) {
        match (element.local_name().as_ref(), &mut self.case) {
            (b"testsuite", _) => self.suites.push(attribute(element, "name").unwrap_or_default()),
            (b"testcase", _) => {
                let class = attribute(element, "classname").or_else(|| self.suites.last().cloned());
                let status = match attribute(element, "status").as_deref() {
                    Some("notrun" | "disabled" | "skipped") => TestStatus::Skipped,
                    Some("fail" | "failed") => TestStatus::Failed,
                    _ => TestStatus::Passed,
                };
                self.case = Some(Case {
                    class: class.unwrap_or_default(),
                    title: attribute(element, "name").unwrap_or_default(),
                    file: attribute(element, "file").and_then(|path| project.relative(&path)),
                    status,
                });
            }
            (b"failure" | b"error", Some(case)) => case.status = TestStatus::Failed,
            (b"failure" | b"error", None) => {
                self.run.add_load_error(budget, self.suites.last().cloned().unwrap_or_default());
            }
            (b"skipped", Some(case)) if case.status == TestStatus::Passed => {
                case.status = TestStatus::Skipped;
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &[u8], budget: &mut Budget) {
        if name == b"testsuite" {
            self.suites.pop();
        } else if name == b"testcase"
            && let Some(Case { class, title, file, status }) = self.case.take()
        {
            // Java's tools report a class that could not be set up as a test.
            if status == TestStatus::Failed && matches!(&*title, "" | "initializationError") {
                self.run.add_load_error(budget, class);
                return;
            }
            let name = without_parameters(&title).to_owned();
            let is_bare = class.is_empty() || class == title;
            let id = if is_bare { title } else { format!("{class}::{title}") };
            self.run.add_test(budget, id, TestResult { status, name, file });
        }
    }
}

/// Makes `total` of `total(int)[2]`, and leaves a sentence alone.
fn without_parameters(title: &str) -> &str {
    match title.split_once(['(', '[']) {
        Some((name, _)) if !name.is_empty() && !name.contains(' ') => name,
        _ => title,
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found =
        attributes.with_checks(false).flatten().find(|it| it.key.as_ref() == name.as_bytes())?;
    let text = String::from_utf8_lossy(&found.value);
    let text = quick_xml::escape::unescape(&text).map_or_else(|_| text.to_string(), String::from);
    if text.is_empty() { None } else { Some(text) }
}
