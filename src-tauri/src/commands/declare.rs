//! The macro with which commands are declared.

use tauri::ipc::Invoke;

/// The commands of one file.
pub struct CommandGroup {
    pub names: &'static [&'static str],
    pub handle: fn(Invoke) -> bool,
    /// Adds their TypeScript functions.
    #[cfg(test)]
    pub describe: fn(&mut crate::commands::typescript::Bindings),
}

/// Makes each function in it a Tauri command, and lists them all in `COMMANDS`.
///
/// A command is async, which keeps it off the main thread, and returns a `Result`. Call the macro
/// with parentheses, because rustfmt does not format what is between braces.
macro_rules! commands {
    ($(
        $(#[doc = $doc:literal])*
        async fn $name:ident($($parameter:ident: $type:ty),* $(,)?) -> $result:ty $body:block
    )*) => {
        $(
            $(#[doc = $doc])*
            #[tauri::command]
            async fn $name($($parameter: $type),*) -> $result $body
        )*

        pub const COMMANDS: $crate::commands::declare::CommandGroup =
            $crate::commands::declare::CommandGroup {
                names: &[$(stringify!($name)),*],
                handle: tauri::generate_handler![$($name),*],
                #[cfg(test)]
                describe: |bindings| {
                    #[allow(unused_imports, reason = "a group may take no data from the page")]
                    use $crate::commands::typescript::{DataParameter, Parameter};
                    $(
                        let parameters = vec![$(
                            (stringify!($parameter), Parameter::<$type>::source(bindings))
                        ),*];
                        bindings.add_command::<$result>(stringify!($name), &[$($doc),*], parameters);
                    )*
                },
            };
    };
}

pub(super) use commands;
