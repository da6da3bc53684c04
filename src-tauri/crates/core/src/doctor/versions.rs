//! The check that says when a product is newer than any that Perigee knows.

use perigee_antigravity::agy::Version;
use perigee_antigravity::known_versions;

use super::{DoctorInputs, Finding, Health};
use crate::Result;

pub struct InstalledProduct {
    pub name: String,
    pub version: Version,
    newest_known: Version,
}

/// Those whose version could be read.
pub fn installed_products(inputs: &DoctorInputs) -> Vec<InstalledProduct> {
    let mut products = Vec::new();
    let mut add = |name: &str, version: Option<Version>, newest_known| {
        if let Some(version) = version {
            products.push(InstalledProduct { name: name.to_owned(), version, newest_known });
        }
    };
    for app in inputs.apps.iter().flatten() {
        let version = app.version.as_ref().and_then(|version| version.parse().ok());
        add(&app.name, version, known_versions::of_product(app.product));
    }
    let agy = inputs.agy.as_ref().ok().map(|(_, version)| version.clone());
    if inputs.editors_agy != agy {
        add("The editors' agy", inputs.editors_agy.clone(), known_versions::AGY);
    }
    add("agy", agy, known_versions::AGY);
    let extension = known_versions::installed_vs_code_extension(&inputs.folders.home);
    add("Google's VS Code extension", extension, known_versions::VS_CODE_EXTENSION);
    products
}

pub fn versions(inputs: &DoctorInputs) -> Result<Finding> {
    inputs.perigee()?;
    let products = installed_products(inputs);
    if products.is_empty() {
        return Ok(Finding(Health::Off, "No product's version could be read.".into(), None));
    }
    let mut sentences = Vec::new();
    for InstalledProduct { name, version, newest_known } in products {
        if version.cmp_precedence(&newest_known).is_gt() {
            sentences.push(format!(
                "{name} {version} is newer than {newest_known}, the newest that Perigee knows."
            ));
        }
    }
    if sentences.is_empty() {
        return Ok(Finding::ok("Perigee knows the version of each product that it found."));
    }
    let fix = "It may work as before. If something does not, look for an update of Perigee.";
    Ok(Finding::new(Health::Warning, sentences.join(" "), fix))
}
