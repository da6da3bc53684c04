//! Generated images as Markdown links, as `agy-acp` shows them.

use std::hash::Hasher;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use perigee_antigravity::conversation::{Image, Step, generated_images};
use perigee_base::files;

use crate::sessions::original_folder;

/// The links to the images that a finished step of the conversation at `path` has generated.
pub fn links(home: &Path, path: &Path, step: &Step) -> Vec<String> {
    generated_images(home, path, step).iter().filter_map(|image| link(home, image)).collect()
}

fn link(home: &Path, image: &Image) -> Option<String> {
    let path = image.path.clone().or_else(|| {
        let (mime, data) = image.data.as_ref()?.strip_prefix("data:")?.split_once(";base64,")?;
        Some(save(&original_folder(home).join("images"), mime, data)?.display().to_string())
    })?;
    let path = path.replace('\\', r"\\").replace(')', r"\)").replace(['\n', '\r'], "%0A");
    // Markdown ends a bare destination at a space.
    Some(if path.contains(' ') {
        format!("![Generated image](<{}>)", path.replace('<', r"\<").replace('>', r"\>"))
    } else {
        format!("![Generated image]({path})")
    })
}

/// Writes Base64 data to a file that is named by its bytes.
pub fn save(folder: &Path, mime: &str, data: &str) -> Option<PathBuf> {
    let (bytes, mut hasher) = (BASE64_STANDARD.decode(data).ok()?, fnv::FnvHasher::default());
    hasher.write(&bytes);
    let kind = mime.split_once('/').map_or("", |(_, kind)| kind).replace("jpeg", "jpg");
    let is_plain = (1..=8).contains(&kind.len()) && kind.chars().all(|c| c.is_ascii_alphanumeric());
    let path = folder.join(format!(
        "agy-{:016x}.{}",
        hasher.finish(),
        if is_plain { &kind } else { "bin" }
    ));
    let saved = files::create_private_folder(folder).and_then(|()| files::replace(&path, &bytes));
    saved.inspect_err(|error| tracing::warn!("{} was not saved: {error}", path.display())).ok()?;
    Some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_end_its_link() {
        let of = |path: &str| {
            link("/".as_ref(), &Image { path: Some(path.into()), data: None }).unwrap()
        };
        assert_eq!(of(r"C:\a(1).png"), r"![Generated image](C:\\a(1\).png)");
        assert_eq!(of("/my files/>.png"), r"![Generated image](</my files/\>.png>)");
    }
}
