//! Matches names and paths that may hold wildcards.

/// Whether all of `text` matches `pattern`, in which only `*` is special.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.is_some_and(|between| {
        middle.split('*').try_fold(between, |left, piece| Some(left.split_once(piece)?.1)).is_some()
    })
}

/// Whether `name`, which may be a glob with a telling start, can stand for `wanted`.
pub fn may_be(name: &str, wanted: &str) -> bool {
    match name.find(['*', '?', '[']) {
        Some(at) if at >= 2 => wanted.starts_with(&name[..at]),
        _ => name.eq_ignore_ascii_case(wanted),
    }
}

/// The folder before the first name that has a wildcard, and that name.
pub fn split_at_glob(path: &str) -> (&str, Option<&str>) {
    let Some(wildcard) = path.find(['*', '?', '[']) else { return (path, None) };
    let folder = path[..wildcard].rfind('/').map_or("", |slash| &path[..slash]);
    (folder, path[folder.len()..].trim_start_matches('/').split('/').next())
}
