//! Where the secrets are kept.

use std::io::Write;
use std::path::PathBuf;

use super::{Cipher, Secrets, new_secret};
use crate::StoreError;
use crate::database::{Connection, Mode, Pool, Reach, params};

pub(crate) enum Vault {
    /// One to a line.
    File(PathBuf),
    /// With a cipher, whoever can only write the database can neither read them nor put others in their place.
    Table(Option<Cipher>),
}

impl Vault {
    pub(crate) fn table(seal: Option<&str>) -> Self {
        Self::Table(seal.map(Cipher::of))
    }

    pub(crate) fn load_or_create(&self, pool: &Pool) -> Result<Secrets, StoreError> {
        let mut lines = pool.begin(Mode::Read, Reach::Everyone)?.complete(|sql| self.lines(sql))?;
        if lines.is_empty() && !matches!(self, Self::File(file) if file.exists()) {
            lines.push(new_secret()?);
            pool.begin(Mode::Stage, Reach::Everyone)?.complete(|sql| self.replace(sql, &lines))?;
        }
        Secrets::parse(&lines).ok_or_else(|| match self {
            Self::File(file) => StoreError::damaged(file.display()),
            Self::Table(_) => StoreError::damaged("the table of secrets"),
        })
    }

    /// Processes that start from now on use the last of `more`.
    pub(crate) fn add(&self, sql: &Connection, more: &[String]) -> Result<(), StoreError> {
        let mut lines = self.lines(sql)?;
        lines.retain(|line| !more.contains(line));
        self.replace(sql, &[&lines, more].concat())
    }

    fn lines(&self, sql: &Connection) -> Result<Vec<String>, StoreError> {
        let cipher = match self {
            Self::File(file) if !file.exists() => return Ok(Vec::new()),
            Self::File(file) => {
                let text = std::fs::read_to_string(file).map_err(StoreError::file(file))?;
                return Ok(text.split_whitespace().map(str::to_owned).collect());
            }
            Self::Table(cipher) => cipher,
        };
        sql.all("SELECT line FROM secrets ORDER BY number", params![], |row| {
            let line = row.text("line")?;
            match (cipher, Cipher::is_sealed(line)) {
                (None, false) => Ok(line.to_owned()),
                (None, true) => Err(StoreError::Seal("its secrets are sealed, and no seal is configured")),
                (Some(_), false) => Err(StoreError::Seal("a seal is configured, and its secrets are not sealed")),
                (Some(cipher), true) => cipher.open(line).ok_or(StoreError::Seal("its secrets have another seal")),
            }
        })
    }

    pub(crate) fn replace(&self, sql: &Connection, lines: &[String]) -> Result<(), StoreError> {
        match self {
            Self::File(path) => {
                let failed = |error| StoreError::file(path)(error);
                let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(failed)?;
                writeln!(file, "{}", lines.join("\n")).and_then(|()| file.as_file().sync_all()).map_err(failed)?;
                file.persist(path).map(drop).map_err(|failure| failed(failure.error))
            }
            Self::Table(cipher) => {
                sql.run("DELETE FROM secrets", params![])?;
                (1_i64..).zip(lines).try_for_each(|(number, line)| {
                    let line = cipher.as_ref().map_or_else(|| Ok(line.clone()), |cipher| cipher.seal(line))?;
                    sql.run("INSERT INTO secrets VALUES (?1, ?2)", params![number, line]).map(drop)
                })
            }
        }
    }
}
