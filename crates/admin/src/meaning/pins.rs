//! The models that can be fetched by name: one revision of each, and the digest of each file that is read.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

pub(super) const RECOMMENDED: &str = "ibm-granite/granite-embedding-107m-multilingual";

pub(super) static PINS: [Pin; 3] = [
    Pin {
        name: RECOMMENDED,
        revision: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
        files: &[
            file("config.json", 697, "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf"),
            file("modules.json", 350, "21ddb3037a55ebf4549eb5c1dc44c3f28f10b56ec7f1335c92fd90e5b30d88ac"),
            file("sentence_bert_config.json", 54, "ed20daeb5b882c3e1f116ce7b3d53e6643d11063aa9baaa31f5ae91770cfad8f"),
            file("1_Pooling/config.json", 191, "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca"),
            file("tokenizer.json", 9_081_382, "7fc9e475f2ac473f070052d92b0c46ec2b91d9cd672935feb6fd837a65d33f78"),
            file("model.safetensors", 214_000_232, "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283"),
        ],
    },
    Pin {
        name: "sentence-transformers/all-MiniLM-L6-v2",
        revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        files: &[
            file("config.json", 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"),
            file("modules.json", 349, "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf"),
            file("sentence_bert_config.json", 53, "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"),
            file("1_Pooling/config.json", 190, "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"),
            file("tokenizer.json", 466_247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"),
            file("model.safetensors", 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
        ],
    },
    Pin {
        name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files: &[
            file("config.json", 645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
            file("modules.json", 229, "8f4b264b80206c830bebbdcae377e137925650a433b689343a63bdc9b3145460"),
            file("sentence_bert_config.json", 53, "70f4448f31320443fe3557cacea5abf2dcc4915dda8c80646bec9f3bb0aa5a1f"),
            file("1_Pooling/config.json", 190, "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23"),
            file("tokenizer.json", 9_081_518, "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8"),
            file("model.safetensors", 470_641_600, "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b"),
        ],
    },
];

#[derive(Debug)]
pub(super) struct Pin {
    pub(super) name: &'static str,
    pub(super) revision: &'static str,
    pub(super) files: &'static [PinnedFile],
}

#[derive(Debug)]
pub(super) struct PinnedFile {
    pub(super) path: &'static str,
    pub(super) bytes: u64,
    sha256: &'static str,
}

const fn file(path: &'static str, bytes: u64, sha256: &'static str) -> PinnedFile {
    PinnedFile { path, bytes, sha256 }
}

impl Pin {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        PINS.iter().find(|pin| pin.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn folder_in(&self, data_folder: &Path) -> PathBuf {
        data_folder.join("models").join(self.name).join(self.revision)
    }

    /// Every byte is checked each time, so nothing is trusted for merely being there.
    pub(super) fn is_whole_in(&self, folder: &Path) -> bool {
        self.files.iter().all(|file| file.is_at(&folder.join(file.path)))
    }
}

impl PinnedFile {
    pub(super) fn is_at(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|found| found.len() == self.bytes)
            && sha256_of(path).is_ok_and(|digest| digest == self.sha256)
    }
}

fn sha256_of(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut digest = Sha256::new();
    let mut buffer = vec![0; 1 << 20];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex::encode(digest.finalize())),
            count => digest.update(buffer.split_at(count).0),
        }
    }
}
