use std::fs;

use serde_json::json;
use vetgate_model::Requirement;
use vetgate_source::SourceError;

use crate::stage::{Stage, assert_says, has_sandbox, locked, output_of, tree_of, try_lock};

trials![
    two_mirrors_give_one_lock_and_it_outlasts_new_releases,
    nested_aliased_bundled_and_platform_packages_are_laid_out_as_npm_would,
    tags_ranges_and_commands_choose_as_npx_does,
    a_script_runs_only_when_allowed_and_then_in_the_sandbox,
    a_native_module_that_the_registry_does_not_list_is_mentioned,
    dependencies_from_outside_the_registry_are_refused,
    a_registry_that_swaps_an_archive_is_caught,
    a_package_without_a_listed_digest_gets_one,
    the_users_settings_count_and_a_projects_do_not,
    the_machines_settings_count,
    unfit_machines_and_unknown_packages_are_explained,
];

fn two_mirrors_give_one_lock_and_it_outlasts_new_releases() {
    let (one, other) = (Stage::with_orchard(), Stage::with_orchard());
    let lock = locked(&one.npm("orchard"));
    assert_eq!(lock.digest(), locked(&other.npm("orchard")).digest());
    lock.write(&one.path("lock.json")).unwrap();
    assert!(!fs::read_to_string(one.path("lock.json")).unwrap().contains("127.0.0.1"));
    let newer = json!({"name": "fruit", "version": "1.1.0"});
    other.registry.publish_npm(newer, &[("index.js", "module.exports = 'plum'")]);
    assert_eq!(output_of(&other.install(&lock, &other.npm("orchard")).unwrap()), "pear");
    assert_eq!(other.store.lock(&lock.digest()).unwrap(), Some(lock));
}

fn nested_aliased_bundled_and_platform_packages_are_laid_out_as_npm_would() {
    let stage = Stage::with_orchard();
    let publish = |manifest, text: &str| {
        stage.registry.publish_npm(manifest, &[("index.js", &format!("module.exports = {text}"))])
    };
    publish(json!({"name": "fruit", "version": "2.0.0"}), "'plum'");
    let old = json!({"name": "@farm/old", "version": "1.0.0", "dependencies": {"fruit": "^1"}});
    publish(old, "require('fruit')");
    publish(json!({"name": "here", "version": "1.0.0", "os": ["linux"]}), "'here'");
    publish(json!({"name": "only-for-aix", "version": "1.0.0"}), "''");
    let aix = json!({"name": "aix", "version": "1.0.0", "os": ["aix"], "dependencies": {"only-for-aix": "1"}});
    publish(aix, "''");
    publish(json!({"name": "other-libc", "version": "1.0.0", "libc": ["!glibc", "!musl"]}), "''");
    let basket = json!({"name": "basket", "version": "1.0.0", "dependencies": {"lid": "1"}, "bundleDependencies": ["lid"]});
    let files = [
        ("index.js", "module.exports = require('lid')"),
        ("node_modules/lid/package.json", r#"{"name": "lid", "version": "1.0.0"}"#),
        ("node_modules/lid/index.js", "module.exports = 'lid'"),
    ];
    stage.registry.publish_npm(basket, &files);
    let needs = json!({
        "dependencies": {"fruit": "^2", "@farm/old": "1", "alias": "npm:fruit@1", "basket": "1"},
        "optionalDependencies": {"here": "1", "aix": "1", "other-libc": "1", "unpublished": "1"},
    });
    let all = "['fruit', '@farm/old', 'alias', 'basket', 'here'].map(require).join()";
    stage.publish_command("mixed", needs, all);
    let request = stage.npm("mixed");
    let lock = locked(&request);
    let start = stage.install(&lock, &request).unwrap();
    assert_eq!(output_of(&start), "plum,pear,pear,lid,here");
    let text = fs::read_to_string(
        stage.path("store/locks").join(lock.digest().hex().to_owned() + ".json"),
    );
    for elsewhere in ["aix", "only-for-aix", "other-libc"] {
        assert!(text.as_ref().unwrap().contains(&format!("\"{elsewhere}\": {{")), "{elsewhere}");
        assert!(!tree_of(&start).join("node_modules").join(elsewhere).exists(), "{elsewhere}");
    }
}

fn tags_ranges_and_commands_choose_as_npx_does() {
    let stage = Stage::with_orchard();
    stage.publish_command("orchard", json!({"version": "2.0.0"}), "2");
    stage.publish_command("orchard", json!({"version": "3.0.0-rc.1"}), "3");
    for (asked, found) in [("^1", "1.0.0"), ("latest", "2.0.0"), ("next", "3.0.0-rc.1")] {
        let mut request = stage.npm("orchard");
        request.main.version = Some(asked.to_owned());
        assert_eq!(locked(&request).artifact(&[]).version(), Some(found));
    }
    let two = json!({"name": "two", "version": "1.0.0", "bin": {"a": "a.js", "b": "b.js"}});
    let calls_other = "require('child_process').execSync('orchard', {stdio: 'inherit'})";
    stage.registry.publish_npm(two, &[("a.js", "console.log('a')"), ("b.js", calls_other)]);
    let mut request = stage.npm("two");
    request.extra.push(Requirement { name: "orchard".into(), version: None, extras: Vec::new() });
    let lock = locked(&request);
    assert_says(stage.install(&lock, &request), "name one of a, b, as in: npx -y --registry=");
    assert_says(stage.install(&lock, &request), " --package two --package orchard a");
    for (command, said) in [("a", "a"), ("b", "2")] {
        request.command = Some(command.to_owned());
        assert_eq!(output_of(&stage.install(&lock, &request).unwrap()), said);
    }
    request.command = Some("sh".to_owned());
    assert_says(stage.install(&lock, &request), "no command `sh`");
}

fn a_script_runs_only_when_allowed_and_then_in_the_sandbox() {
    let stage = Stage::new();
    let outside = stage.path("outside");
    let script = format!("echo x > {}; node -p '6 * 7' > made", outside.display());
    let made = "require('fs').existsSync(__dirname + '/made')";
    stage.publish_command("native", json!({"scripts": {"postinstall": script}}), made);
    let request = stage.npm("native");
    let lock = locked(&request);
    let needs: Vec<_> =
        lock.build_needs().into_iter().map(|it| (it.package, it.required)).collect();
    assert_eq!(needs, [("native@1.0.0".to_owned(), false)]);
    assert_eq!(output_of(&stage.install(&lock, &request).unwrap()), "false");
    let builds = ["native@1.0.0".to_owned()];
    assert_ne!(lock.artifact(&builds).digest, lock.artifact(&[]).digest);
    let built = stage.store.install(&lock, &builds, &request, &|_| ());
    match has_sandbox() {
        true => assert_eq!(output_of(&built.unwrap()), "true"),
        false => assert!(matches!(built, Err(SourceError::Sandbox(_)))),
    }
    assert!(!outside.exists());
}

fn a_native_module_that_the_registry_does_not_list_is_mentioned() {
    let stage = Stage::with_orchard();
    stage
        .registry
        .publish_npm(json!({"name": "fruit", "version": "1.0.1"}), &[("binding.gyp", "{}")]);
    let (request, steps) = (stage.npm("orchard"), std::sync::Mutex::new(String::new()));
    let note = |step: &str| steps.lock().unwrap().push_str(step);
    stage.store.install(&locked(&request), &[], &request, &note).unwrap();
    assert!(steps.lock().unwrap().contains("Not building fruit@1.0.1"));
}

fn dependencies_from_outside_the_registry_are_refused() {
    let stage = Stage::with_orchard();
    let (folder, marker) = (stage.path("dependency"), stage.path("ran"));
    fs::create_dir(&folder).unwrap();
    let scripts = json!({"prepare": format!("touch {}", marker.display())});
    let manifest = json!({"name": "fruit", "version": "1.0.0", "scripts": scripts});
    fs::write(folder.join("package.json"), manifest.to_string()).unwrap();
    let url = &stage.registry.url;
    let specs = [
        format!("git+{url}/fruit.git"),
        format!("{url}/fruit/-/fruit-1.0.0.tgz"),
        format!("file:{}", folder.display()),
    ];
    for spec in specs {
        stage.publish_command("loose", json!({"dependencies": {"fruit": spec}}), "1");
        assert_says(try_lock(&stage.npm("loose")), "only registry packages can be pinned");
    }
    assert!(!marker.exists());
}

fn a_registry_that_swaps_an_archive_is_caught() {
    let stage = Stage::with_orchard();
    let request = stage.npm("orchard");
    let lock = locked(&request);
    let same_version = json!({"name": "fruit", "version": "1.0.0"});
    stage.registry.publish_npm(same_version, &[("index.js", "module.exports = 'plum'")]);
    assert_says(
        stage.install(&lock, &request),
        "archive of fruit@1.0.0 is not the one in the lock",
    );
    assert!(matches!(
        stage.store.open(&lock.artifact(&[]), &request),
        Err(SourceError::NotInstalled)
    ));
}

fn a_package_without_a_listed_digest_gets_one() {
    let stage = Stage::with_orchard();
    let listed = locked(&stage.npm("orchard"));
    stage.registry.edit_packument("fruit", |packument| {
        packument["versions"]["1.0.0"]["dist"].as_object_mut().unwrap().remove("integrity");
    });
    assert_eq!(locked(&stage.npm("orchard")), listed);
}

fn the_users_settings_count_and_a_projects_do_not() {
    let (stage, projects) = (Stage::with_orchard(), Stage::with_orchard());
    // Both the working folder and the temporary folder are inside this project.
    fs::write(stage.path(".npmrc"), format!("registry={}", projects.registry.url)).unwrap();
    fs::write(stage.path("package.json"), r#"{"workspaces": ["*"]}"#).unwrap();
    fs::create_dir(stage.path("etc")).unwrap();
    fs::write(stage.path("etc/npmrc"), "offline=true").unwrap();
    let mut installer = stage.installer();
    installer.env("PREFIX", stage.path(""));
    installer.current_dir(stage.path("")).env("NODE_OPTIONS", "--require=./absent.js");
    assert!(installer.status().unwrap().success());
    assert!(!stage.registry.take_requests().is_empty());
    assert_eq!(projects.registry.take_requests(), Vec::<String>::new());
}

fn the_machines_settings_count() {
    let stage = Stage::with_orchard();
    let mut installer = stage.installer();
    fs::create_dir_all(stage.path("machine/etc")).unwrap();
    fs::rename(stage.path("npmrc"), stage.path("machine/etc/npmrc")).unwrap();
    installer.env("NPM_CONFIG_PREFIX", stage.path("machine")).env_remove("npm_config_prefix");
    // If they did not count, npm would turn to the public registry.
    installer.env("NPM_CONFIG_HTTPS_PROXY", &stage.registry.url).env("NO_PROXY", "127.0.0.1");
    assert!(installer.env("NPM_CONFIG_FETCH_RETRIES", "0").status().unwrap().success());
    assert!(!stage.registry.take_requests().is_empty());
}

fn unfit_machines_and_unknown_packages_are_explained() {
    let stage = Stage::new();
    stage.publish_command("future", json!({"engines": {"node": ">=999"}}), "1");
    stage.publish_command("foreign", json!({"os": ["aix"]}), "1");
    let install = |name| stage.install(&locked(&stage.npm(name)), &stage.npm(name));
    assert_says(install("foreign"), "does not run on linux");
    assert!(install("future").is_ok(), "a wish for a later Node is only a warning");
    assert_says(try_lock(&stage.npm("absent")), "404");
}
