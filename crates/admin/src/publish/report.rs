//! What a publish did, or would do.

use std::fmt;

use scopewell_page::{Found, Generator, Parity, Site, Warning, WarningKind};
use scopewell_scope::{Language, Project, SourceName, Version};
use scopewell_store::{Published, PublishedVersion, Review, Shrinkage, Step, StoreError, Terms, Widening, Withdrawal};
use serde::{Deserialize, Serialize};

/// A person reads this many. `--dry-run` and `--json` have them all.
const WIDENINGS_SHOWN: usize = 20;
const UNREAD_DOCUMENTS: &str = "Documents in a format that is not read";
const IMAGES_LEFT_OUT: &str = "Images over a limit";
const GUESSES: &str = "Guesses";

#[derive(Debug, Serialize, Deserialize)]
pub struct PublishReport {
    pub project: Project,
    #[serde(default)]
    pub source: SourceName,
    pub layout: Generator,
    pub draft: bool,
    pub pages: usize,
    /// Those that the source holds, or that it no longer holds and were withdrawn.
    pub versions: Vec<VersionReport>,
    pub warnings: Vec<Warning>,
    pub unpublished: Vec<Warning>,
    pub parity: Vec<Parity>,
    #[serde(default)]
    pub widened: Vec<Widening>,
    /// The versions that lose most of this source's pages.
    #[serde(default)]
    pub shrunk: Vec<Shrinkage>,
    /// The versions and languages that the source no longer has.
    #[serde(default)]
    pub withdrawn: Vec<Withdrawal>,
    #[serde(default)]
    pub guesses: Vec<Warning>,
    /// Documents in a format that is not read, and images over a limit.
    #[serde(default)]
    pub passed_over: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct VersionReport {
    pub name: Version,
    /// `None` in a dry run.
    pub deployment: Option<String>,
    pub changed: bool,
    #[serde(default)]
    pub commit: Option<String>,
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
    /// Whether it was compared with what is live. If not, `widened` is empty for want of knowing.
    pub compared: bool,
}

impl PublishReport {
    /// `is_whole` says that the publisher took all that the source holds.
    pub(super) fn of(project: &Project, site: &Site, published: Published, is_whole: bool) -> Self {
        let mut report = Self::new(project, site, published.review);
        for PublishedVersion { name, deployment, changed, left_wider, left_behind, awaits } in published.versions {
            let mut languages = languages(site, &name);
            let mut advice = Vec::new();
            if deployment.is_none() {
                advice.push(Warning::new(&name, "skipped: this version is retired"));
                report.pages -= languages.drain(..).map(|language| language.pages).sum::<usize>();
                report.parity.retain(|parity| parity.version != name);
            }
            for (language, visibility) in left_wider {
                let message = format!("it is not in this publish, so its visibility stays {visibility}");
                advice.push(Warning::new(format!("{name}/{language}"), message));
            }
            for language in left_behind.iter().filter(|_| is_whole) {
                let message = "it came from this source, which no longer has it; its old pages stay live until you \
                               retire or replace them";
                advice.push(Warning::new(format!("{name}/{language}"), message));
            }
            for (source, step) in awaits {
                let verb = if step == Step::Joins { "joins" } else { "leaves" };
                let message = format!("the source {source} {verb} this version when it is next published or synced");
                advice.push(Warning::new(&name, message));
            }
            report.warnings.extend(advice.into_iter().map(|warning| warning.of_kind(WarningKind::Advice)));
            if changed || !languages.is_empty() {
                let commit = site.commits.get(&name).cloned();
                report.versions.push(VersionReport { name, deployment, changed, commit, languages });
            }
        }
        report
    }

    /// Of a dry run.
    pub(super) fn unsent(project: &Project, site: &Site, review: Review) -> Self {
        let firsts = site.editions.chunk_by(|a, b| a.version == b.version).filter_map(<[_]>::first);
        let versions = firsts.map(|edition| VersionReport {
            name: edition.version.clone(),
            deployment: None,
            changed: false,
            commit: site.commits.get(&edition.version).cloned(),
            languages: languages(site, &edition.version),
        });
        Self { versions: versions.collect(), ..Self::new(project, site, review) }
    }

    fn new(project: &Project, site: &Site, review: Review) -> Self {
        Self {
            project: project.clone(),
            source: site.source.name.clone(),
            layout: site.generator,
            draft: false,
            pages: site.page_count(),
            versions: Vec::new(),
            warnings: site.warnings.iter().cloned().chain(review.closing).collect(),
            unpublished: site.unpublished.clone(),
            parity: site.parity(),
            widened: review.widenings,
            shrunk: review.shrinkages,
            withdrawn: review.withdrawals,
            guesses: site.guesses.clone(),
            passed_over: site.passed_over.clone(),
        }
    }

    /// Fails as a strict publish would, if the terms are strict.
    pub fn check_if_strict(&self, terms: Terms) -> Result<(), StoreError> {
        if !terms.is_strict {
            return Ok(());
        }
        terms.check_strictly(&self.widened, self.warnings.iter().chain(&self.guesses).chain(&self.passed_over))
    }

    /// One for each version that loses most of its pages.
    pub(crate) fn shrinkage_warnings(&self) -> impl Iterator<Item = Warning> {
        self.shrunk.iter().map(|Shrinkage { version, before, removed, after, .. }| {
            let message =
                format!("most of its pages go: it had {before}, loses {removed} of those, and is left with {after}");
            Warning::new(version, message).of_kind(WarningKind::Advice)
        })
    }

    fn write_losses(&self, formatter: &mut fmt::Formatter<'_>, is_live: bool) -> fmt::Result {
        for Withdrawal { version, language, pages } in self.withdrawn.iter().filter(|_| !self.draft) {
            write!(formatter, "\nThe source no longer has {version}/{language}, so its pages there go: {pages}.")?;
        }
        self.shrinkage_warnings()
            .try_for_each(|warning| write!(formatter, "\nIn {}, {}.", warning.file, warning.message))?;
        if self.shrunk.iter().any(|version| version.came_from_elsewhere) {
            formatter.write_str(
                "\nThose pages came from somewhere else. To have both, give this source a name with --source.",
            )?;
        }
        match self.shrunk.first() {
            Some(Shrinkage { version, .. }) if is_live => write!(
                formatter,
                "\n`scopewell deployment rollback --project {} --version {version}` brings them back.",
                self.project
            ),
            _ => Ok(()),
        }
    }

    /// The project, with the source unless that is its main one.
    fn place(&self) -> String {
        let Self { project, source, .. } = self;
        if source.is_main() { project.to_string() } else { format!("{project}, as its source {source}") }
    }

    fn write_widenings(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.widened.is_empty() {
            return Ok(());
        }
        formatter.write_str(if self.draft { "\nIts promotion would widen:" } else { "\nWidened:" })?;
        for widening in self.widened.iter().take(WIDENINGS_SHOWN) {
            write!(formatter, "\n  {}", widening.to_warning())?;
        }
        match self.widened.len().saturating_sub(WIDENINGS_SHOWN) {
            0 => Ok(()),
            more => write!(formatter, "\n  and {more} more; --json lists them all"),
        }
    }

    /// The documents that are not read, and the images that are over a limit.
    fn passed_over_by_kind(&self) -> (Vec<&Warning>, Vec<&Warning>) {
        self.passed_over.iter().partition(|warning| warning.kind != WarningKind::ImageLeftOut)
    }

    fn write_versions(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.versions.iter().map(|version| version.name.as_str().chars().count()).max().unwrap_or(0);
        for VersionReport { name, deployment, changed, commit, languages } in &self.versions {
            let counts: Vec<_> =
                languages.iter().map(|language| format!("{} {}", language.name, language.pages)).collect();
            let draft = format!("  (draft {})", deployment.as_deref().unwrap_or_default());
            let state = match (changed, languages.is_empty()) {
                _ if self.draft => &draft,
                (false, _) if deployment.is_some() => "  (unchanged)",
                (true, true) => "(withdrawn)",
                _ => "",
            };
            let commit = commit.as_ref().map(|commit| format!("  at commit {commit:.12}")).unwrap_or_default();
            write!(formatter, "\n  {name:width$}  {}{commit}{state}", counts.join(", "))?;
        }
        Ok(())
    }

    fn page_count(&self) -> String {
        format!("{} page{}", self.pages, if self.pages == 1 { "" } else { "s" })
    }
}

fn languages(site: &Site, version: &Version) -> Vec<LanguageReport> {
    let editions = site.editions.iter().filter(|edition| edition.version == *version);
    editions.map(|edition| LanguageReport { name: edition.language.clone(), pages: edition.page_count() }).collect()
}

fn listed(lines: impl IntoIterator<Item = impl fmt::Display>) -> String {
    lines.into_iter().map(|line| format!("  {line}\n")).collect()
}

/// One line for each gap.
pub fn describe_parity(reports: &[Parity]) -> String {
    gaps_in(reports).map(|(page, gap)| format!("  {page}: {gap}\n")).collect()
}

/// Each page as `version/language/path`, with what is wrong.
pub fn gaps_in(reports: &[Parity]) -> impl Iterator<Item = (String, String)> {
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
        write!(formatter, "Published {} to {}.", self.page_count(), self.place())?;
        self.write_versions(formatter)?;
        self.write_losses(formatter, !self.draft)?;
        self.write_widenings(formatter)?;
        if self.draft {
            formatter.write_str(
                "\nOnly a key made with --deployment reads a draft, until `scopewell deployment promote`.",
            )?;
        }
        if !self.unpublished.is_empty() {
            write!(formatter, "\nFiles left out: {}. `scopewell publish --dry-run` says why.", self.unpublished.len())?;
        }
        let (documents, images) = self.passed_over_by_kind();
        for (what, count) in
            [(UNREAD_DOCUMENTS, documents.len()), (IMAGES_LEFT_OUT, images.len()), (GUESSES, self.guesses.len())]
        {
            if count > 0 {
                write!(formatter, "\n{what}: {count}. `scopewell publish --dry-run` lists them.")?;
            }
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
        let PublishReport { unpublished, warnings, parity, layout, widened, guesses, .. } = &self.report;
        let (documents, images) = self.report.passed_over_by_kind();
        let (stopping, others): (Vec<_>, Vec<_>) = widened.iter().partition(|widening| widening.needs_consent());
        let sections = [
            ("Found", found),
            ("Left out", listed(unpublished)),
            (UNREAD_DOCUMENTS, listed(documents)),
            (IMAGES_LEFT_OUT, listed(images)),
            (GUESSES, listed(guesses)),
            ("Warnings", listed(warnings)),
            ("Gaps between languages", describe_parity(parity)),
            ("Would widen", listed(others.into_iter().map(Widening::to_warning))),
            ("Would go live only with --widen", listed(stopping.into_iter().map(Widening::to_warning))),
        ];
        sections
            .iter()
            .filter(|(_, lines)| !lines.is_empty())
            .try_for_each(|(title, lines)| writeln!(formatter, "{title}:\n{lines}"))?;
        write!(
            formatter,
            "Read as {layout}. This would publish {} to {}; nothing was changed.",
            self.report.page_count(),
            self.report.place()
        )?;
        self.report.write_versions(formatter)?;
        self.report.write_losses(formatter, false)
    }
}
