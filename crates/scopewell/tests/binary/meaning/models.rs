//! Which folders work as a model, and that its vectors are those of sentence-transformers.

use std::os::unix::fs::symlink;

use scopewell_embedding::{Model, Pace};

use super::configure;
use crate::harness::*;

const FILES: [&str; 6] = [
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "tokenizer.json",
    "model.safetensors",
];

/// The start of each text's vector, from sentence-transformers 5.3.0.
const EXPECTED: [(&str, [[f32; 6]; 4]); 2] = [
    (
        RECOMMENDED_MODEL,
        [
            [0.033, -0.0195, -0.0352, 0.0272, -0.0417, -0.0396],
            [0.0169, 0.028, 0.001, 0.0344, 0.0188, 0.0117],
            [0.011, 0.074, 0.0099, 0.033, 0.0492, 0.0023],
            [0.0063, 0.0284, 0.0298, 0.0479, -0.0154, -0.0219],
        ],
    ),
    (
        SMALL_MODEL,
        [
            [-0.041, 0.0475, -0.0574, -0.0503, -0.0941, 0.0137],
            [0.0532, 0.0526, -0.0361, -0.033, -0.0313, 0.0044],
            [0.0196, -0.0239, -0.0331, 0.0029, -0.0524, -0.0064],
            [-0.0081, -0.0956, -0.0387, 0.0497, -0.0438, 0.0237],
        ],
    ),
];

/// The small model in the folder `model`, with some of its files replaced or added.
fn with_changed_model(changes: &[(&str, &[u8])]) -> Installation {
    let installation = Installation::on(None, &[]);
    std::fs::create_dir_all(installation.path("model/1_Pooling")).unwrap();
    for file in FILES.iter().filter(|file| changes.iter().all(|(changed, _)| changed != *file)) {
        symlink(model_folder(SMALL_MODEL).join(file), installation.path("model").join(file)).unwrap();
    }
    for (file, content) in changes {
        installation.write(&format!("model/{file}"), content);
    }
    configure(&installation, "model = '../model'");
    installation
}

fn original(file: &str) -> String {
    std::fs::read_to_string(model_folder(SMALL_MODEL).join(file)).unwrap()
}

#[test]
fn a_vector_is_that_of_sentence_transformers_and_the_same_to_the_bit_among_other_texts() {
    let long = "word ".repeat(1_000_000);
    let texts =
        ["How do I rotate an API key?", "كيف أغيّر المفتاح؟", "  Café  İstanbul ﬁ ① 你好\t\u{200b} `max_rpm` 😀", &long];
    for (name, expected) in EXPECTED {
        let model = Model::open(model_folder(name)).unwrap();
        let vectors = model.embed_passages(&texts, Pace::Full).unwrap();
        for (vector, start) in vectors.iter().zip(expected) {
            assert!(vector.iter().zip(start).all(|(ours, theirs)| (ours - theirs).abs() < 2e-4), "{name}: {start:?}");
        }
        assert_eq!(model.embed_passage(texts[1]).unwrap(), vectors[1]);
        assert_eq!(model.embed_query("").unwrap().len(), model.dimensions());
    }
}

#[test]
fn prompts_and_pooling_change_the_vectors_and_the_digest_and_saving_a_file_again_does_not() {
    let open = |changes: &[(&str, &[u8])]| Model::open(with_changed_model(changes).path("model")).unwrap();
    let plain = open(&[]);
    let saved_again = format!("\u{feff}{}", original("config.json").replace('\n', "\r\n"));
    assert_eq!(open(&[("config.json", saved_again.as_bytes())]).digest(), plain.digest());

    let prompts = br#"{"prompts": {"query": "query: ", "document": "passage: "}}"#;
    let prompted = open(&[("config_sentence_transformers.json", prompts)]);
    assert_eq!(prompted.embed_query("keys").unwrap(), plain.embed_query("query: keys").unwrap());
    assert_eq!(prompted.embed_passage("keys").unwrap(), plain.embed_passage("passage: keys").unwrap());
    assert_ne!(prompted.digest(), plain.digest());

    let first_token = open(&[("1_Pooling/config.json", br#"{"pooling_mode_cls_token": true}"#)]);
    assert_ne!(first_token.embed_query("keys").unwrap(), plain.embed_query("keys").unwrap());
    assert_ne!(first_token.digest(), plain.digest());
}

#[test]
fn a_model_that_is_not_understood_is_refused_with_its_file_and_the_reason() {
    assert_has(with_changed_model(&[]).show("doctor"), &["ok       model:", "is ready"]);
    let config = |from: &str, to: &str| original("config.json").replace(from, to).into_bytes();
    let weights = std::fs::read(model_folder(SMALL_MODEL).join("model.safetensors")).unwrap();
    for (file, content, reason) in [
        ("config.json", config("\"bert\"", "\"mpnet\""), "architecture `mpnet`"),
        ("config.json", config("\"gelu\"", "\"relu\""), "activation `relu`"),
        ("config.json", config("\"num_attention_heads\": 12", "\"num_attention_heads\": 0"), "sizes"),
        ("modules.json", original("modules.json").replace("models.Normalize", "models.Dense").into_bytes(), "Dense"),
        ("1_Pooling/config.json", br#"{"pooling_mode_max_tokens": true}"#.to_vec(), "only pooling"),
        ("tokenizer.json", original("tokenizer.json").replace("BertNormalizer", "Other").into_bytes(), "`Other`"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\noid sha256:00".to_vec(), "git lfs pull"),
        ("model.safetensors", weights[..1 << 20].to_vec(), "cut short"),
    ] {
        let installation = with_changed_model(&[(file, &content)]);
        assert_has(installation.fail("serve --stdio"), &[file, reason]);
        assert_has(String::from_utf8(installation.exit(1, "doctor").stdout).unwrap(), &["failed   model:", reason]);
    }
}

#[test]
fn a_missing_model_stops_only_what_needs_it_and_never_a_publish_from_going_live() {
    let installation =
        Installation::on(None, &[("site/a.md", "# A\n\nThe zeppelin plan."), ("site/b.md", "# B\n\nText.")]);
    installation.run("publish site --project site");
    assert_has(installation.fail("embed"), &["no model is configured", "granite-embedding-107m-multilingual"]);

    configure(&installation, "model = 'someone/another-model'");
    assert_has(installation.fail("search zeppelin"), &["no folder", "all-MiniLM-L6-v2", "hf download"]);
    installation.key("--user reader");
    std::fs::remove_file(installation.path("site/a.md")).unwrap();
    assert_has(installation.fail("publish site --project site"), &["published, but not embedded"]);

    configure(&installation, "");
    assert_has(installation.show("search zeppelin"), &["No page matches"]);
    assert!(!installation.path("data/models").exists());
}
