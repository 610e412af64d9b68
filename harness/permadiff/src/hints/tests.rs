//! The built-in files, and users' files and folders.

use super::*;
use permadiff_hcl::examples::references;
use std::collections::HashSet;
use std::fs;

#[test]
fn the_built_in_examples_are_of_allowed_types_and_their_references_resolve() {
    for (provider, file) in BUILT_IN {
        let hints = built_in(provider);
        let addresses: HashSet<_> =
            hints.examples.iter().map(|it| format!("{}.{}", it.resource_type, it.label)).collect();
        let mut types = HashSet::new();
        for example in &hints.examples {
            let name = &example.resource_type;
            assert!(name.starts_with(provider) && hints.allows(name), "{name}");
            assert_eq!(types.insert(name), example.label == "example", "{name}");
            assert!(references(&example.body).iter().all(|it| addresses.contains(*it)), "{name}");
        }
        assert!(types.len() > 10 && hints.only.iter().all(|name| types.contains(name)));
        assert!(!file.contains("PRIVATE KEY"));
    }
    assert_eq!(built_in("other"), Hints::default());
}

#[test]
fn the_built_in_hints_leave_out_what_reaches_beyond_the_server() {
    for (provider, resource_type) in [
        ("kubernetes", "kubernetes_api_service"),
        ("kubernetes", "kubernetes_mutating_webhook_configuration_v1"),
        ("kubernetes", "kubernetes_manifest"),
        ("postgresql", "postgresql_subscription"),
        ("vault", "vault_audit"),
        ("vault", "vault_type_of_a_later_release"),
    ] {
        assert!(!built_in(provider).allows(resource_type), "{resource_type}");
    }
    for volume in ["kubernetes_persistent_volume", "kubernetes_persistent_volume_v1"] {
        assert_eq!(built_in("kubernetes").of(volume).leave_out, ["host_path"]);
    }
    let slot = built_in("postgresql").of("postgresql_replication_slot");
    assert_eq!(slot.fixed["plugin"], "pgoutput");
}

#[test]
fn a_file_is_read_in_any_marked_encoding_and_named_in_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hints.toml");
    let content = "format_version = 1\r\nonly = [\"p_a\"]\r\n";
    fs::write(&path, text::encode_like(content, b"\xff\xfe")).unwrap();
    assert_eq!(load(&path).unwrap().only, ["p_a"]);
    fs::write(&path, "format_version = 1\nonyl = 1").unwrap();
    let message = load(&path).unwrap_err().to_string();
    assert!(message.starts_with(&format!("{}:2:1: unknown field", path.display())), "{message}");
}

#[test]
fn a_folder_is_walked_in_order_without_what_is_hidden_foreign_linked_or_not_text() {
    let (folder, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let block = |label: &str| format!("resource \"p_{label}\" \"{label}\" {{}}\n");
    for (name, content) in [
        ("b/page.mdx", format!("```\n{}resource \"p_a\" \"bad\" {{ = }}\n```", block("page"))),
        ("a/deep/a_test.go", format!("const c = `{}`", block("test"))),
        ("main.tf", format!("\u{feff}{}", block("main"))),
        ("a/a.go", format!("const c = `{}`", block("source"))),
        (".terraform/main.tf", block("hidden")),
        ("vendor/main.tf", block("vendor")),
        ("binary.tf", block("binary") + "\0"),
        ("huge.tf", block("huge") + &" ".repeat(2 << 20)),
    ] {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    fs::write(outside.path().join("main.tf"), block("outside")).unwrap();
    std::os::unix::fs::symlink(outside.path(), folder.path().join("linked")).unwrap();
    std::os::unix::fs::symlink(outside.path().join("main.tf"), folder.path().join("l.tf")).unwrap();

    let found = examples(folder.path(), "p").unwrap();
    let labels: Vec<_> = found.examples.iter().map(|it| it.label.as_str()).collect();
    assert_eq!(labels, ["main_1", "test_2", "page_3"]);
    assert_eq!((found.files_read, found.files_skipped, found.unreadable_blocks), (3, 2, 1));
    let message = examples(&folder.path().join("absent"), "p").unwrap_err().to_string();
    assert!(message.starts_with("cannot read"), "{message}");
}
