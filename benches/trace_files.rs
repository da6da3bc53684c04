//! What a trace takes on disk.

use perigee_trace::file::Writer;

use crate::{big_trace, verdict};

pub const PAGE: &str = "<html>\n</html>\n";

pub fn size() -> bool {
    println!("A conversation of 200 calls on disk, viewer aside");
    let met = [200, 3_000].map(|output_bytes| {
        let folder = tempfile::tempdir().expect("a temp folder");
        let mut writer = Writer::new(folder.path().to_owned(), PAGE);
        let length = |body: &Option<serde_json::Value>| serde_json::json!(body).to_string().len();
        let (mut last_request, mut responses) = (0, 0);
        for call in big_trace::conversation(output_bytes).take(200) {
            (last_request, responses) = (length(&call.request), responses + length(&call.response));
            writer.write(call).expect("room for the trace");
        }
        let file = writer.finish()[0].metadata().expect("the trace");
        let on_disk = file.len() as f64 - PAGE.len() as f64;
        println!("  last request {last_request} B, responses {responses} B, file {on_disk} B");
        verdict(
            "file / (last request + responses)",
            on_disk / (last_request + responses) as f64,
            1.5,
        )
    });
    met.iter().all(|&met| met)
}
