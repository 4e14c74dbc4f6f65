//! Finding one distribution's files among the others in an environment.

use std::path::{Path, PathBuf};

use vetgate_files::{FileError, list_folder};
use vetgate_model::Ecosystem;

use super::metadata::Metadata;
use crate::CodeMap;

pub(crate) fn code_map(folder: &Path, name: &str, command: &Path) -> Result<CodeMap, FileError> {
    let versions = list_folder(&folder.join("lib"), "")?.into_iter();
    let mut sites = versions.chain([folder.join("Lib")]).map(|it| it.join("site-packages"));
    let absent = || FileError::malformed(folder, "the server's package is not installed there");
    let root = sites.find(|site| site.is_dir()).ok_or_else(absent)?;
    let metadata = Metadata::find(&root, name)?.ok_or_else(absent)?;
    let called = command.file_name().unwrap_or_default().to_string_lossy();
    let module = metadata.module_of(called.trim_end_matches(".exe"))?;
    let file = module.and_then(|module| file_of(&root.join(module.replace('.', "/"))));
    Ok(CodeMap {
        own: metadata.own_paths()?,
        package: Some((Ecosystem::Pypi, name.to_owned())),
        entries: vec![file.unwrap_or_else(|| command.to_owned())],
        root,
        ..CodeMap::default()
    })
}

fn file_of(module: &Path) -> Option<PathBuf> {
    [module.join("__init__.py"), module.with_extension("py")].into_iter().find(|it| it.is_file())
}
