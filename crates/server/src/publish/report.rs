//! What a publish did, or would do.

use std::fmt;

use scopewell_ingest::{Found, Generator, Parity, Site, Warning};
use scopewell_scope::{Language, Project, Version};
use scopewell_store::PublishedVersion;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
pub struct PublishReport {
    pub project: Project,
    pub layout: Generator,
    pub draft: bool,
    pub pages: usize,
    /// Those that the source holds, or that it no longer holds and were withdrawn.
    pub versions: Vec<VersionReport>,
    pub warnings: Vec<Warning>,
    pub unpublished: Vec<Warning>,
    pub parity: Vec<Parity>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct VersionReport {
    pub name: Version,
    /// `None` in a dry run.
    pub deployment: Option<String>,
    pub changed: bool,
    pub languages: Vec<LanguageReport>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LanguageReport {
    pub name: Language,
    pub pages: usize,
}

#[derive(Debug, Serialize)]
pub struct DryRun {
    #[serde(flatten)]
    pub report: PublishReport,
    pub found: Vec<Found>,
}

impl PublishReport {
    /// `is_whole` says that the publisher took all that the source holds.
    pub(super) fn of(project: &Project, mut site: Site, live: Vec<PublishedVersion>, is_whole: bool) -> Self {
        let mut versions = Vec::new();
        for PublishedVersion { name, deployment, changed, left_wider, left_behind } in live {
            if deployment.is_none() {
                site.warnings.push(Warning::new(&name, "skipped: this version is retired"));
                site.editions.retain(|edition| edition.version != name);
            }
            let wider = left_wider.iter().map(|(language, visibility)| {
                (language, format!("it is not in this publish, so its visibility stays {visibility}"))
            });
            let behind = left_behind.iter().filter(|_| is_whole).map(|language| {
                (language, "it came from this source, which no longer has it; its old pages stay live until you retire or replace them".to_owned())
            });
            site.warnings.extend(
                wider.chain(behind).map(|(language, message)| Warning::new(format!("{name}/{language}"), message)),
            );
            versions.push(VersionReport { languages: languages(&site, &name), name, deployment, changed });
        }
        versions.retain(|version| version.changed || !version.languages.is_empty());
        Self::new(project, site, versions)
    }

    fn new(project: &Project, site: Site, versions: Vec<VersionReport>) -> Self {
        Self {
            project: project.clone(),
            layout: site.generator,
            draft: false,
            pages: site.page_count(),
            parity: site.parity(),
            versions,
            warnings: site.warnings,
            unpublished: site.unpublished,
        }
    }

    fn write_versions(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.versions.iter().map(|version| version.name.as_str().chars().count()).max().unwrap_or(0);
        for VersionReport { name, deployment, changed, languages } in &self.versions {
            let counts: Vec<_> =
                languages.iter().map(|language| format!("{} {}", language.name, language.pages)).collect();
            let draft = format!("  (draft {})", deployment.as_deref().unwrap_or_default());
            let state = match (changed, languages.is_empty()) {
                _ if self.draft => &draft,
                (false, _) if deployment.is_some() => "  (unchanged)",
                (true, true) => "(withdrawn)",
                _ => "",
            };
            write!(formatter, "\n  {name:width$}  {}{state}", counts.join(", "))?;
        }
        Ok(())
    }

    fn page_count(&self) -> String {
        format!("{} page{}", self.pages, if self.pages == 1 { "" } else { "s" })
    }
}

impl DryRun {
    pub(super) fn of(project: &Project, mut site: Site) -> Self {
        let names = site
            .editions
            .chunk_by(|a, b| a.version == b.version)
            .filter_map(<[_]>::first)
            .map(|edition| &edition.version);
        let versions = names
            .map(|name| VersionReport {
                name: name.clone(),
                deployment: None,
                changed: false,
                languages: languages(&site, name),
            })
            .collect();
        Self { found: std::mem::take(&mut site.found), report: PublishReport::new(project, site, versions) }
    }
}

fn languages(site: &Site, version: &Version) -> Vec<LanguageReport> {
    let editions = site.editions.iter().filter(|edition| edition.version == *version);
    editions.map(|edition| LanguageReport { name: edition.language.clone(), pages: edition.pages.len() }).collect()
}

/// One line for each gap.
pub fn describe_parity(reports: &[Parity]) -> String {
    gaps_in(reports).map(|(page, gap)| format!("  {page}: {gap}\n")).collect()
}

/// Each page as `version/language/path`, with what is wrong.
pub(crate) fn gaps_in(reports: &[Parity]) -> impl Iterator<Item = (String, String)> {
    let languages = reports.iter().flat_map(|parity| parity.languages.iter().map(move |gaps| (parity, gaps)));
    languages.flat_map(|(Parity { version, main_language, .. }, gaps)| {
        let missing = gaps.missing.iter().map(|path| (path, "missing".to_owned()));
        let untranslated = gaps.untranslated.iter().map(|path| (path, "not translated".to_owned()));
        let differing = gaps.audience_differs.iter().map(move |gap| {
            (&gap.path, format!("for {}, but in {main_language} for {}", gap.audience, gap.main_audience))
        });
        differing
            .chain(untranslated)
            .chain(missing)
            .map(move |(path, gap)| (format!("{version}/{}/{path}", gaps.language), gap))
    })
}

impl fmt::Display for PublishReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Published {} to {}.", self.page_count(), self.project)?;
        self.write_versions(formatter)?;
        if self.draft {
            formatter.write_str(
                "\nOnly a key made with --deployment reads a draft, until `scopewell deployment promote`.",
            )?;
        }
        if !self.unpublished.is_empty() {
            write!(formatter, "\nFiles left out: {}. `scopewell publish --dry-run` says why.", self.unpublished.len())?;
        }
        match self.parity.iter().map(Parity::gap_count).sum::<usize>() {
            0 => Ok(()),
            gaps => write!(
                formatter,
                "\nGaps between languages: {gaps}. `scopewell parity --project {}` lists them.",
                self.project
            ),
        }
    }
}

impl fmt::Display for DryRun {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found: String = self
            .found
            .iter()
            .map(|Found { file, uri, audience, .. }| format!("  {file} -> {uri} ({audience})\n"))
            .collect();
        let listed = |warnings: &[Warning]| warnings.iter().map(|warning| format!("  {warning}\n")).collect::<String>();
        let PublishReport { unpublished, warnings, parity, project, layout, .. } = &self.report;
        let sections = [
            ("Found", found),
            ("Left out", listed(unpublished)),
            ("Warnings", listed(warnings)),
            ("Gaps between languages", describe_parity(parity)),
        ];
        sections
            .iter()
            .filter(|(_, lines)| !lines.is_empty())
            .try_for_each(|(title, lines)| writeln!(formatter, "{title}:\n{lines}"))?;
        write!(
            formatter,
            "Read as {layout}. This would publish {} to {project}; nothing was changed.",
            self.report.page_count()
        )?;
        self.report.write_versions(formatter)
    }
}
