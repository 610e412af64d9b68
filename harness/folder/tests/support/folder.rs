//! A folder of Terraform files for one test.

use permadiff_hcl::{Dialect, Tree};
use tempfile::TempDir;

pub struct Folder(pub TempDir);

impl Folder {
    /// Each file is a path and its text.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        for (path, text) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
            std::fs::write(path, text).expect("a file");
        }
        Self(folder)
    }

    pub fn tree(&self) -> Tree {
        Tree::load(self.0.path(), Dialect::OpenTofu).expect("a valid configuration")
    }
}

/// A task definition with these `attributes`, and one container with these `members` too.
pub fn task(name: &str, attributes: &str, members: &str) -> String {
    format!(
        r#"resource "aws_ecs_task_definition" "{name}" {{
  family = "{name}"
  {attributes}
  container_definitions = jsonencode([merge({{ name = "app", image = "nginx", memory = 64 }}, {{
    {members}
  }})])
}}
"#
    )
}
