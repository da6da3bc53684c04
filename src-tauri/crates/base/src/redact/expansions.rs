//! Tells what a shell or a template expands, such as `$(cat key)`, from the same signs in a password.

use std::ops::Range;

use super::bytes::{is_among, run_length};

/// Programs that are often run with a variable before them, or for their output.
const PROGRAMS: &str = "ansible ansible-playbook awk aws az base64 bash bazel bun bundle cargo cat \
    cd cmake composer cp ctest curl dart date deno docker docker-compose dotnet echo env eval exec \
    flask flutter gcloud gh git go gpg gradle grep gunicorn head helm hostname id java jest jq \
    just kubectl ls make mariadb mix mkdir mongosh mv mvn mysql mysqldump node nohup nox npm npx \
    op openssl perl pg_dump pg_restore php phpunit pip pipenv pnpm podman poetry printenv printf \
    prisma psql pwd pwsh pytest python python3 rails rake reboot redis-cli restic rm rspec rsync \
    ruby sbt scp sed sh source ssh sshpass sudo swift terraform timeout tox tsx uname uuidgen uv \
    uvicorn vault vitest wget whoami xargs yarn zsh";

pub fn is_program(word: &[u8]) -> bool {
    !word.iter().any(u8::is_ascii_uppercase) && is_among(word, PROGRAMS)
}

/// Whether a part of `value` is filled in by a shell or a template.
pub fn has_expansion(value: &[u8]) -> bool {
    let backquotes = value.iter().filter(|byte| **byte == b'`').count();
    let is_quoted_code = value.starts_with(b"`") || value.ends_with(b"`") || value.contains(&b' ');
    (backquotes > 0 && is_quoted_code)
        || (0..value.len()).any(|start| match &value[start..] {
            [b'$', b'(', inner @ ..] => is_substitution(&value[..start], inner),
            [b'$', b'{', inner @ ..] => start == 0 || is_braced_variable(inner),
            _ => false,
        })
}

/// `inner` follows the `$(`. A value that ends at a blank lacks the closing bracket.
fn is_substitution(before: &[u8], inner: &[u8]) -> bool {
    let length = run_length(inner, |byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte));
    let (word, rest) = inner.split_at(length);
    let is_constant = length >= 3 && word.iter().all(|it| matches!(it, b'A'..=b'Z' | b'_'));
    let is_plain = !word.iter().any(u8::is_ascii_digit) || word.contains(&b'/');
    let is_set_apart = !before.last().is_some_and(u8::is_ascii_alphanumeric);
    match rest {
        [b' ', ..] => true,
        [] | [b')', ..] if is_program(word) || is_constant => true,
        [b')', next, ..] if next.is_ascii_alphanumeric() => false,
        [b')'] if before.is_empty() => is_plain || !word.iter().any(u8::is_ascii_lowercase),
        [] | [b')', ..] => is_plain && is_set_apart,
        // As in `$(<key)`, `$((1 + n))` and `$("#password")`.
        [next, ..] => is_set_apart && word.is_empty() && b"<($\"'".contains(next),
    }
}

/// `inner` follows the `${`.
fn is_braced_variable(inner: &[u8]) -> bool {
    let name = &inner[..run_length(inner, |it| it.is_ascii_alphanumeric() || b"_.".contains(&it))];
    let stem = &name[..name.iter().rposition(|it| !it.is_ascii_digit()).map_or(0, |at| at + 1)];
    let is_scrambled =
        stem.iter().any(u8::is_ascii_digit) && stem.iter().any(u8::is_ascii_lowercase);
    !is_scrambled && inner.get(name.len()).is_none_or(|next| b"}{:-([ ".contains(next))
}

/// The parts of `secret` that the shell would not run, as a person must see what they approve.
pub fn parts_outside_substitutions(command: &[u8], secret: Range<usize>) -> Vec<Range<usize>> {
    let is_in_single_quotes = command[..secret.start].ends_with(b"'");
    let mut parts = Vec::new();
    let (mut start, mut position) = (secret.start, secret.start);
    while position < secret.end {
        let (opening, closing) = match command[position..secret.end] {
            [b'$', b'(', ..] => (2, b')'),
            [b'`', ..] => (1, b'`'),
            _ => {
                position += 1;
                continue;
            }
        };
        let rest = &command[position + opening..secret.end];
        let inner = &rest[..run_length(rest, |byte| byte != closing)];
        let end = secret.end.min(position + opening + inner.len() + 1);
        // Even single quotes may stand within double ones, where they protect nothing.
        let reads_as_command = inner.len() < rest.len() && !inner.iter().any(u8::is_ascii_digit);
        if !is_in_single_quotes || reads_as_command {
            parts.push(start..position);
            start = end;
        }
        position = end;
    }
    parts.push(start..secret.end);
    parts.retain(|part| !part.is_empty());
    parts
}
