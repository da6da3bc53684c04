//! The URIs by which a conversation names files and images.

use std::io;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use perigee_base::files;

use super::model::given;
use super::{Image, proto};

/// Not SVG, which can hold a script.
const IMAGES: [(&str, &str); 9] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("webp", "image/webp"),
    ("gif", "image/gif"),
    ("avif", "image/avif"),
    ("bmp", "image/bmp"),
    ("tif", "image/tiff"),
    ("tiff", "image/tiff"),
];

/// A `file:` URI as its system writes the path. A bare path or another URI stays as it is.
pub fn path(uri: &str) -> String {
    let Some(rest) = uri.strip_prefix("file://") else { return uri.to_owned() };
    let rest = rest.strip_prefix("localhost").filter(|rest| rest.starts_with('/')).unwrap_or(rest);
    let path = percent_decode_str(rest).decode_utf8_lossy();
    match path.as_bytes() {
        // Editors differ in the case of the drive, and one project must have one name.
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => {
            path[1..2].to_uppercase() + &path[2..].replace('/', "\\")
        }
        [b'/', ..] => path.into_owned(),
        _ => format!(r"\\{}", path.replace('/', "\\")),
    }
}

/// The path, unless opening it would reach another machine.
pub fn local_path(uri: &str) -> Option<String> {
    let path = path(uri);
    let is_local = match path.as_bytes() {
        [b'/', b'/' | b'\\', ..] => false,
        [b'/', ..] | [_, b':', b'/' | b'\\', ..] => true,
        _ => false,
    };
    is_local.then_some(path)
}

impl Image {
    pub(super) fn of_media(media: proto::Media) -> Option<Self> {
        Self::new(&media.mime_type, &media.data, &media.uri)
    }

    pub(super) fn of_old(image: proto::ImageData) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(image.base64).unwrap_or_default();
        Self::new(&image.mime_type, &bytes, &image.uri)
    }

    fn new(mime: &str, bytes: &[u8], uri: &str) -> Option<Self> {
        let in_uri = || {
            let (mime, text) = uri.strip_prefix("data:")?.split_once(";base64,")?;
            data(mime, &BASE64_STANDARD.decode(text).ok()?)
        };
        let path = local_path(uri).filter(|path| mime_of(path).is_some());
        let image = Self { path, data: data(mime, bytes).or_else(in_uri) };
        (image.path.is_some() || image.data.is_some()).then_some(image)
    }

    /// Fills in `data` from the file, if that is still there.
    pub fn load(&mut self) -> io::Result<()> {
        if let (None, Some(path)) = (&self.data, &self.path) {
            let bytes = files::read_bytes(Path::new(path))?;
            self.data = mime_of(path).zip(bytes).and_then(|(mime, bytes)| data(mime, &bytes));
        }
        Ok(())
    }
}

fn mime_of(path: &str) -> Option<&'static str> {
    let extension = path.rsplit_once('.')?.1;
    IMAGES.iter().find(|known| known.0.eq_ignore_ascii_case(extension)).map(|known| known.1)
}

fn data(mime: &str, bytes: &[u8]) -> Option<String> {
    IMAGES.iter().find(|known| known.1 == mime)?;
    given(BASE64_STANDARD.encode(bytes)).map(|text| format!("data:{mime};base64,{text}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_becomes_the_path_of_its_own_system() {
        for (uri, expected, is_local) in [
            ("file:///home/me/my%20app/%C3%A9", "/home/me/my app/é", true),
            ("file://localhost/tmp/a", "/tmp/a", true),
            ("file:///c%3A/Users/me", r"C:\Users\me", true),
            ("file:///C:/Users/me", r"C:\Users\me", true),
            ("/tmp/100%25", "/tmp/100%25", true),
            ("file://wsl.localhost/Ubuntu/app", r"\\wsl.localhost\Ubuntu\app", false),
            ("file:////host/share", "//host/share", false),
            ("vscode-remote://ssh-remote%2Bbox/app", "vscode-remote://ssh-remote%2Bbox/app", false),
        ] {
            assert_eq!((path(uri).as_str(), local_path(uri).is_some()), (expected, is_local));
        }
    }

    #[test]
    fn only_images_that_cannot_run_become_data() {
        let data = |mime, bytes, uri| Image::new(mime, bytes, uri).and_then(|image| image.data);
        assert_eq!(data("image/png", b"abc", "").unwrap(), "data:image/png;base64,YWJj");
        assert_eq!(
            data("", b"", "data:image/gif;base64,YWJj").unwrap(),
            "data:image/gif;base64,YWJj"
        );
        assert_eq!(Image::new("image/svg+xml", b"<svg/>", "file:///a.svg"), None);
        assert_eq!(Image::new("image/png", b"", "data:text/html;base64,YWJj"), None);
        assert_eq!(Image::new("image/png", b"", "file:///home/me/.ssh/id_rsa"), None);
    }
}
