//! Writes the commands, the events and all the types that they mention as TypeScript.

use std::any::TypeId;
use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::marker::PhantomData;

use heck::ToLowerCamelCase;
use jiff::Timestamp;
use tauri::ipc::Channel;
use tauri::{AppHandle, WebviewWindow};
use ts_rs::{Config, TS, TypeVisitor};

use crate::state::State;

/// The text of `bindings.ts`, as it is collected.
#[derive(Default)]
pub struct Bindings {
    visited_types: HashSet<TypeId>,
    types: BTreeSet<String>,
    functions: Vec<String>,
}

/// Where a command's argument comes from.
pub enum ArgumentSource {
    /// Tauri supplies it, and the page does not see it.
    Tauri,
    /// The page passes a value of this TypeScript type.
    Value(String),
    /// The page passes a function, which the command calls with values of this type.
    Callback(String),
}

impl Bindings {
    pub fn add_command<R: CommandResult>(
        &mut self,
        name: &str,
        doc_lines: &[&str],
        parameters: Vec<(&str, ArgumentSource)>,
    ) {
        let mut declared = Vec::new();
        let mut passed = Vec::new();
        for (parameter, source) in parameters {
            let parameter = parameter.to_lower_camel_case();
            match source {
                ArgumentSource::Tauri => {}
                ArgumentSource::Value(type_name) => {
                    declared.push(format!("{parameter}: {type_name}"));
                    passed.push(parameter);
                }
                ArgumentSource::Callback(type_name) => {
                    declared.push(format!("{parameter}: (message: {type_name}) => void"));
                    passed.push(format!("{parameter}: new Channel({parameter})"));
                }
            }
        }
        let doc = match doc_lines {
            [] => String::new(),
            lines => format!("/**{} */\n", lines.join("\n *")),
        };
        let function = name.to_lower_camel_case();
        let declared = declared.join(", ");
        let passed = passed.join(", ");
        let result = self.add_type::<R::Value>();
        self.functions.push(format!(
            "{doc}export const {function} = ({declared}) =>\n  \
             invoke<{result}>(\"{name}\", {{{passed}}});"
        ));
    }

    /// Adds `onEvent`, with which a page listens to the events on `channel`.
    pub fn add_events<E: TS + 'static>(&mut self, channel: &str) {
        let event = self.add_type::<E>();
        self.functions.push(format!(
            "export const onEvent = (handle: (event: {event}) => void) =>\n  \
             listen<{event}>(\"{channel}\", (event) => handle(event.payload));"
        ));
    }

    /// Declares a type and all that it mentions. Returns its name in TypeScript.
    fn add_type<T: TS + 'static>(&mut self) -> String {
        self.visit::<T>();
        T::visit_generics(self);
        T::name(&config())
    }
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        let is_ours = T::output_path().is_some();
        if is_ours && self.visited_types.insert(TypeId::of::<T>()) {
            let declaration = format!("export {}", T::decl(&config()));
            self.types.insert(declaration.replace(" \n", "\n"));
            T::visit_dependencies(self);
        }
    }
}

impl fmt::Display for Bindings {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "\nimport {{ Channel, invoke }} from \"@tauri-apps/api/core\";")?;
        writeln!(out, "import {{ listen }} from \"@tauri-apps/api/event\";")?;
        for declaration in self.functions.iter().chain(&self.types) {
            writeln!(out, "\n{declaration}")?;
        }
        Ok(())
    }
}

fn config() -> Config {
    Config::default().with_large_int("number")
}

/// What a command returns. The page's promise resolves to `Value`.
pub trait CommandResult {
    type Value: TS + 'static;
}

impl<T: TS + 'static, E> CommandResult for Result<T, E> {
    type Value = T;
}

/// A command's parameter of type `T`.
///
/// Rust prefers an inherent `source` to that of [`DataParameter`], so the types below are the
/// exceptions. A type that is neither among them nor derives `TS` does not compile.
pub struct Parameter<T>(PhantomData<T>);

pub trait DataParameter {
    fn source(bindings: &mut Bindings) -> ArgumentSource;
}

impl<T: TS + 'static> DataParameter for Parameter<T> {
    fn source(bindings: &mut Bindings) -> ArgumentSource {
        ArgumentSource::Value(bindings.add_type::<T>())
    }
}

impl<T: TS + 'static> Parameter<Channel<T>> {
    pub fn source(bindings: &mut Bindings) -> ArgumentSource {
        ArgumentSource::Callback(bindings.add_type::<T>())
    }
}

macro_rules! fixed_source {
    ($type:ty, $source:expr) => {
        impl Parameter<$type> {
            pub fn source(_: &mut Bindings) -> ArgumentSource {
                $source
            }
        }
    };
}

fixed_source!(AppHandle, ArgumentSource::Tauri);
fixed_source!(State<'_>, ArgumentSource::Tauri);
fixed_source!(WebviewWindow, ArgumentSource::Tauri);
fixed_source!(Timestamp, ArgumentSource::Value("Date".to_owned()));
fixed_source!(serde_json::Value, ArgumentSource::Value("unknown".to_owned()));
