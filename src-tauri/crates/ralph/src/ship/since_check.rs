//! Notices commits that were made after a run's check, which its verdict says nothing about.

use std::collections::HashSet;

use perigee_base::Result;

use super::entries::{self, Name};
use super::{Checkout, CommitContents};

impl Checkout {
    /// Whether two commits hold the same files. One that git no longer has holds other files.
    pub async fn have_same_files(&self, one: &str, other: &str) -> Result<bool> {
        Ok(self.ask(&["diff-tree", "--quiet", "-r", one, other, "--"]).await?.is_some())
    }
}

impl CommitContents {
    /// Marks the commit as partial if it will differ from the commit `checked` in any file but
    /// those that it leaves out and those that are `expected` to differ.
    pub async fn compare_with_checked(
        &mut self,
        checkout: &Checkout,
        checked: &str,
        expected: &HashSet<Name>,
    ) -> Result<()> {
        if checkout.commit_of(checked).await?.is_none() {
            self.is_partial = true;
            return Ok(());
        }
        let mut planned = checkout.tree(checkout.head.as_deref()).await?;
        for (name, entry) in &self.updates {
            match entry {
                Some(entry) => planned.insert(name.clone(), entry.clone()),
                None => planned.remove(name),
            };
        }
        let differences = entries::differences(&checkout.tree(Some(checked)).await?, &planned);
        let left_out: HashSet<&str> = self.left_out.iter().map(|file| file.path.as_str()).collect();
        let is_explained = |name: &Name| {
            expected.contains(name) || left_out.contains(checkout.shown(name).as_str())
        };
        let has_other_changes = !differences.keys().all(is_explained);
        self.is_partial |= has_other_changes;
        Ok(())
    }
}
