//! Finds Ferrule through pkg-config, and translates its header.

use std::{env, error::Error, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let ferrule = pkg_config::probe_library("ferrule")?;
    for folder in &ferrule.link_paths {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", folder.display());
    }
    let includes = ferrule.include_paths.iter();
    bindgen::builder()
        .header_contents("include.h", "#include <ferrule/ferrule.h>")
        .clang_args(includes.map(|folder| format!("-I{}", folder.display())))
        .allowlist_item("(ferrule_|FERRULE_|DL).*")
        .prepend_enum_name(false)
        .generate_cstr(true)
        .derive_default(true)
        .parse_callbacks(Box::new(bindgen::CargoCallbacks::new()))
        .generate()?
        .write_to_file(Path::new(&env::var("OUT_DIR")?).join("ferrule.rs"))?;
    Ok(())
}
