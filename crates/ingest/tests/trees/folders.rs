use super::*;

fn placed(files: &[&str]) -> Vec<String> {
    places(&read(&files.iter().map(|file| (*file, "Some words.")).collect::<Vec<_>>()))
}

#[test]
fn version_and_language_folders_come_in_either_order() {
    let expected = ["v1/ar/Guide/Start", "v1/en/Guide/Start", "v2/pt-BR/a.b"];
    assert_eq!(placed(&["v1/en/Guide/Start.md", "v1/ar/Guide/Start.mdx", "v2/pt_br/a.b.MD"]), expected);
    assert_eq!(placed(&["en/v1/Guide/Start.md", "AR/v1/Guide/Start.mdx", "pt-br/v2/a.b.markdown"]), expected);
}

#[test]
fn version_names_stay_text() {
    assert_eq!(
        placed(&["1.20/a.md", "1.9/a.md", "latest/a.md", "next/a.md"]),
        ["latest/en/a", "next/en/a", "1.9/en/a", "1.20/en/a"]
    );
}

#[test]
fn subjects_are_not_languages_or_versions() {
    let files =
        ["01-intro/a.md", "api/a.md", "dev/a.md", "go/a.md", "hr/a.md", "it/a.md", "js/a.md", "ts/a.md", "v2/a.md"];
    assert_eq!(placed(&files), files.map(|file| format!("latest/en/{}", file.trim_end_matches(".md"))));
}

#[test]
fn a_doubtful_code_is_a_language_when_its_pages_are_in_it() {
    let italian = "Questa guida spiega come installare il programma e come configurare il proprio ambiente di lavoro.";
    assert_eq!(places(&read(&[("a.md", "Hello."), ("it/a.md", italian)])), ["latest/en/a", "latest/it/a"]);
    assert_eq!(placed(&["en/a.md", "it/a.md"]), ["latest/en/a", "latest/it/a"]);
}

#[test]
fn a_tree_without_language_folders_takes_the_language_of_its_script() {
    assert_eq!(places(&read(&[("a.md", "# التثبيت\n\nشغّل الأمر `install` ثم أعد التشغيل.")])), ["latest/ar/a"]);
}

#[test]
fn a_page_in_another_script_than_its_language_gets_a_warning() {
    let (english, arabic) = ("# Install\n\nRun the installer.", "# الفوترة\n\nتصدر الفاتورة في أول كل شهر.");
    let site = read(&[("a.md", english), ("b.md", english), ("c.md", arabic)]);
    assert_eq!(warnings(&site), "c.md: it reads as ar but is published as en; put it in a folder named ar\n");
    let quoting = "# Invoices\n\nAn invoice in Arabic begins with these words: تصدر الفاتورة في أول كل شهر.";
    let site = read(&[("a.md", english), ("b.md", quoting), ("ar/c.md", arabic)]);
    assert_eq!(places(&site), ["latest/ar/c", "latest/en/a", "latest/en/b"]);
    assert_eq!(warnings(&site), "");
}

#[test]
fn a_page_outside_the_version_folders_is_in_each_version_if_its_site_shows_it() {
    let navigation = r#"{"navigation": {"versions": [{"version": "Version v1 (old)", "default": true, "pages": ["about", "v1/a", "v2/a"]}]}}"#;
    let files = [("docs.json", navigation), ("v1/a.md", "a"), ("v2/a.md", "a"), ("about.md", "b")];
    let site = read(&files);
    assert_eq!(places(&site), ["v1/en/a", "v1/en/about", "v2/en/a", "v2/en/about"]);
    assert_eq!(site.default_version.as_ref().unwrap().as_str(), "v1");

    let plain = read(&files[1..]);
    assert_eq!(places(&plain), ["v1/en/a", "v2/en/a"]);
    assert_eq!(warnings(&plain), "about.md: skipped: it is outside the version folders\n");
}

#[test]
fn a_named_version_and_language_label_a_plain_tree_and_select_from_a_foldered_one() {
    let options =
        |version: &str| Options { version: version.parse().ok(), language: "ar".parse().ok(), ..Options::default() };
    assert_eq!(places(&read_with(&[("a.md", "a")], &options("v2")).unwrap()), ["v2/ar/a"]);

    let tree = [("v1/ar/a.md", "a"), ("v2/ar/a.md", "a"), ("v2/en/a.md", "a")];
    assert_eq!(places(&read_with(&tree, &options("v2")).unwrap()), ["v2/ar/a"]);
    assert_eq!(read_with(&tree, &options("v3")).unwrap_err().to_string(), "the tree has no version v3; it has v1, v2");
}

#[test]
fn titles_come_from_front_matter_then_the_top_heading_then_the_file_name() {
    let options = Options { base_url: "https://docs.example/site/".parse().ok(), ..Options::default() };
    let files =
        [("a b.md", "---\nTitle: Named\n---\n# Heading"), ("guide/index.md", "# The *heading*"), ("bare.md", "Text")];
    let site = read_with(&files, &options).unwrap();
    assert_eq!(
        ["a b", "guide/index", "bare"].map(|path| page(&site, path).title.as_str()),
        ["Named", "The heading", "bare"]
    );
    assert_eq!(page(&site, "a b").url.as_deref(), Some("https://docs.example/site/a%20b"));
    assert_eq!(page(&site, "guide/index").url.as_deref(), Some("https://docs.example/site/guide"));
}

#[cfg(unix)]
#[test]
fn links_are_not_followed_out_of_the_tree_or_around_it() {
    let outside = write(&[("secret.md", "secret")]);
    let folder = write(&[("a.md", "a")]);
    std::os::unix::fs::symlink(outside.path().join("secret.md"), folder.path().join("leak.md")).unwrap();
    std::os::unix::fs::symlink(outside.path(), folder.path().join("out")).unwrap();
    std::os::unix::fs::symlink(folder.path(), folder.path().join("loop")).unwrap();
    let site = read_site(folder.path(), &Options::default()).unwrap();
    assert_eq!(places(&site), ["latest/en/a"]);
    assert_eq!(warnings(&site).matches("symbolic link").count(), 3);
}

#[test]
fn a_translation_that_is_named_for_its_country_is_no_part_of_the_main_language() {
    let (english, chinese) =
        ("# Start\n\nInstall the tool and then run it.", "# 开始\n\n安装这个工具，然后在终端里运行它。");
    for translations in
        [["a.cn.md", "b.cn.md"], ["cn/a.md", "cn/b.md"], ["a_CN.md", "b.zh.md"], ["a-zh.md", "b.chs.md"]]
    {
        let site = read(&[("a.md", english), (translations[0], chinese), (translations[1], chinese)]);
        assert_eq!(places(&site), ["latest/en/a", "latest/zh/a", "latest/zh/b"], "{translations:?}");
    }
    let subjects = read(&[("a.md", english), ("a.cn.md", english), ("a-it.md", english), ("jp/b.md", english)]);
    assert_eq!(places(&subjects), ["latest/en/a", "latest/en/a-it", "latest/en/a.cn", "latest/en/jp/b"]);
}

#[test]
fn a_language_that_only_its_script_shows_is_a_guess_and_english_pages_among_it_are_named() {
    let arabic = "# الفوترة\n\nتصدر الفاتورة في أول كل شهر.";
    let english = "This page explains how the invoices of each month are sent to the people who have to pay them.";
    let site = read(&[("a.md", arabic), ("b.md", arabic), ("c.md", english)]);
    assert_has(&listed(&site.guesses), &["taken to be in ar", "`language = \"ar\"`"]);
    assert_eq!(warnings(&site), "c.md: it reads as en but is published as ar; put it in a folder named en\n");
    assert!(read(&[("a.md", arabic), ("scopewell.toml", "language = 'ar'")]).guesses.is_empty());
}
