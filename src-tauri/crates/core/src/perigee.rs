//! The handle through which every feature reaches the user's store and folders.

use perigee_base::{Folders, Result, Store, logs};

/// An open store. It is cheap to clone.
#[derive(Clone)]
pub struct Perigee {
    store: Store,
}

impl Perigee {
    /// Opens the user's store, and starts the log.
    pub fn open() -> Result<Self> {
        Self::open_in(&Folders::find()?)
    }

    pub(crate) fn open_in(folders: &Folders) -> Result<Self> {
        let store = Store::open(folders)?;
        logs::start(folders);
        Ok(Self { store })
    }

    #[cfg(test)]
    pub(crate) fn with_store(store: Store) -> Self {
        Self { store }
    }

    pub fn folders(&self) -> &Folders {
        self.store.folders()
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }
}
