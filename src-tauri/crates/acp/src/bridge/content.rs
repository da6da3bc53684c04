//! A prompt's blocks as the one text that print mode and a run take.

use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource, PromptRequest};
use perigee_base::Folders;
use perigee_base::markdown::fenced;
use serde_json::Value;

use crate::bridge::images;
use crate::rpc::{self, Answer};

pub fn folder(folders: &Folders) -> PathBuf {
    folders.cache().join("attachments")
}

/// The prompt as one text. What is no text is saved in `attachments`, for the agent to open. Says
/// whether any was.
pub fn text(params: &Value, attachments: &Path) -> Answer<(String, bool)> {
    let mut has_attachment = false;
    let mut attach = |mime: &str, data: &str| {
        has_attachment = true;
        let path = images::save(attachments, mime, data);
        let path =
            path.ok_or_else(|| rpc::invalid("an attachment is not Base64, or could not be saved"))?;
        Ok(format!("[Attached file: {}]", path.display()))
    };
    let part = |block: ContentBlock| match block {
        ContentBlock::Text(it) => Ok(it.text),
        ContentBlock::ResourceLink(link) => Ok(format!("[File: {}]", file_reference(&link.uri))),
        ContentBlock::Image(image) => attach(&image.mime_type, &image.data),
        ContentBlock::Resource(embedded) => match embedded.resource {
            EmbeddedResourceResource::TextResourceContents(it) => {
                Ok(format!("[File: {}]{}", file_reference(&it.uri), fenced("", &it.text)))
            }
            EmbeddedResourceResource::BlobResourceContents(it) => {
                attach(it.mime_type.as_deref().unwrap_or_default(), &it.blob)
            }
            _ => Err(rpc::invalid("this version of agy does not support that type of resource")),
        },
        _ => Err(rpc::invalid("this agy takes text, files and images only")),
    };
    let blocks = rpc::parse::<PromptRequest>(params)?.prompt;
    let parts: Vec<String> = blocks.into_iter().map(part).collect::<Answer<_>>()?;
    Ok((parts.join("\n"), has_attachment))
}

/// A file's path, with the lines that the editor has selected.
fn file_reference(uri: &str) -> String {
    let url = url::Url::parse(uri).ok().filter(|url| url.scheme() == "file");
    let path = url.and_then(|url| {
        let lines = url.fragment().map(|lines| format!("#{lines}")).unwrap_or_default();
        Some(format!("{}{lines}", url.to_file_path().ok()?.display()))
    });
    path.unwrap_or_else(|| uri.to_owned())
}
