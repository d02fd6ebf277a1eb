//! The review of all the servers in a client's configuration, each alone and then together.

mod combination;
mod forms;
mod shadowing;
mod written;

use futures_util::{StreamExt, stream};
use scopewell_client::{ClientError, Target};
use scopewell_egress::EgressError;
use scopewell_mcp::Section;
use serde::Serialize;
use serde_json::Value;

use super::{Authority, Declarations, Finding, Review, Severity, probe_authorization, ranking, shown};
use crate::configuration::{Launch, Obstacle, Server};
use crate::{Catalogue, Configuration, Source};

const SERVERS_AT_ONCE: usize = 4;

/// Whether a person has agreed to all of [`Configuration::intentions`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    Given,
    Declined,
    /// There was no terminal to ask at.
    NotAsked,
}

#[derive(Clone, Copy)]
pub struct ReviewOptions<'a> {
    /// It is checked against each server.
    pub authority: Option<&'a Authority>,
    pub consent: Consent,
    /// A review can be complete without the servers that are disabled.
    pub skips_disabled: bool,
}

#[derive(Debug, Serialize)]
pub struct ConfigurationReview {
    pub file: String,
    /// Every server was reviewed, or was disabled and skipped.
    pub complete: bool,
    pub servers: Vec<ServerReview>,
    /// Those of every server, and those of the file, ranked together.
    pub findings: Vec<Finding>,
    pub open_questions: Vec<&'static str>,
    #[serde(flatten)]
    pub declarations: Declarations,
}

#[derive(Debug, Serialize)]
pub struct ServerReview {
    /// With its project, if it has one. A finding's `server` is this.
    pub name: String,
    pub line: usize,
    pub source: Option<Source>,
    pub status: Status,
    /// Why it was not reviewed.
    pub reason: Option<String>,
    /// Keys of its entry that Scopewell does not know.
    pub unread_settings: Vec<String>,
    pub review: Option<Review>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Reviewed,
    Skipped,
    Disabled,
    NotStarted,
    NotReached,
    NotUnderstood,
}

/// A server as the model has it.
struct Loaded<'a> {
    name: &'a str,
    tools: Vec<&'a Value>,
}

impl ConfigurationReview {
    /// Without consent it starts and contacts nothing, and gives only what the file itself shows.
    pub async fn of(configuration: &Configuration, options: ReviewOptions<'_>) -> Self {
        let visits = stream::iter(&configuration.servers).map(|server| visit(server, options));
        let outcomes: Vec<_> = visits.buffered(SERVERS_AT_ONCE).collect().await;
        let mut servers = Vec::new();
        let mut catalogues = Vec::new();
        for (server, outcome) in configuration.servers.iter().zip(outcomes) {
            let (status, reason, review, catalogue) = match outcome {
                Ok((review, catalogue)) => (Status::Reviewed, None, Some(review), catalogue),
                Err((status, reason)) => (status, Some(shown(&reason)), None, Catalogue::default()),
            };
            catalogues.push(catalogue);
            servers.push(ServerReview {
                name: server.label(),
                line: configuration.line_of(server),
                source: server.source(),
                status,
                reason,
                unread_settings: server.entry.as_ref().map(|entry| entry.unread.clone()).unwrap_or_default(),
                review,
            });
        }

        let mut findings = written::findings(configuration, &servers);
        findings.extend(across_servers(configuration, &servers, &catalogues));
        let declarations = Declarations::of(options.authority);
        declarations.accept(&mut findings);
        for ServerReview { name, review, .. } in &servers {
            let own = review.iter().flat_map(|review| review.findings.iter().cloned());
            findings.extend(own.map(|finding| Finding { server: Some(name.clone()), ..finding }));
        }
        ranking::sort(&mut findings);
        let complete = !servers.iter().any(ServerReview::is_missing);
        Self {
            file: configuration.file.display().to_string(),
            open_questions: open_questions(&servers, complete),
            complete,
            servers,
            findings,
            declarations,
        }
    }

    /// Whether a finding that nobody has accepted is at least this severe.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.reaches(severity))
    }

    /// A sentence for each server that keeps this from being complete.
    pub fn gaps(&self) -> Vec<String> {
        let missing = self.servers.iter().filter(|server| server.is_missing());
        missing.map(|server| format!("{} was not reviewed: {}", server.name, server.outcome())).collect()
    }
}

impl ServerReview {
    fn is_missing(&self) -> bool {
        !matches!(self.status, Status::Reviewed | Status::Skipped)
    }

    fn outcome(&self) -> String {
        match &self.review {
            Some(review) => format!("{} {}", review.server, review.digest).trim().to_owned(),
            None => self.reason.clone().unwrap_or_default(),
        }
    }
}

/// What a finding about an entry names, for an acceptance to name too.
fn target_of(server: &str) -> String {
    format!("servers/{server}")
}

async fn visit(server: &Server, options: ReviewOptions<'_>) -> Result<(Review, Catalogue), (Status, String)> {
    let (status, reason) = match (&server.launch, options.consent) {
        (Ok(launch), Consent::Given) => {
            return review(launch, options.authority).await.map_err(|error| failure(launch, &error));
        }
        (Ok(_), Consent::Declined) => (Status::NotStarted, "you declined"),
        (Ok(_), Consent::NotAsked) => (Status::NotStarted, "there is no terminal to ask at; --yes agrees without one"),
        (Err(Obstacle::Disabled), _) if options.skips_disabled => (Status::Skipped, "it is disabled"),
        (Err(Obstacle::Disabled), _) => (Status::Disabled, "it is disabled; --skip-disabled leaves it out"),
        (Err(Obstacle::NotUnderstood(cause)), _) => (Status::NotUnderstood, cause.as_str()),
        (Err(Obstacle::NotStartable(cause)), _) => (Status::NotStarted, cause.as_str()),
    };
    Err((status, reason.to_owned()))
}

async fn review(launch: &Launch, authority: Option<&Authority>) -> Result<(Review, Catalogue), ClientError> {
    let (catalogue, era) = Catalogue::fetch(&launch.target, None, &Default::default(), &launch.headers).await?;
    let probed = match &launch.target {
        Target::Http(endpoint) => Some(probe_authorization(endpoint, era, &launch.headers).await?),
        Target::Command(..) => None,
    };
    let without_secrets = catalogue.without(&launch.secrets());
    let review = Review { digest: catalogue.digest(), ..Review::of(&without_secrets, authority, probed) };
    Ok((review, without_secrets))
}

/// It repeats neither the program nor the host, since a variable may have gone into either.
fn failure(launch: &Launch, error: &ClientError) -> (Status, String) {
    let (status, reason) = match error {
        ClientError::Start { cause, .. } => (Status::NotStarted, format!("its command cannot be started: {cause}")),
        ClientError::Egress(EgressError::Unreachable { cause, .. }) => {
            (Status::NotReached, format!("it cannot be reached: {cause}"))
        }
        ClientError::Ended => {
            (Status::NotReached, "its process ended; `scopewell review -- COMMAND` shows what it prints".to_owned())
        }
        ClientError::Protocol(_) => (Status::NotUnderstood, error.to_string()),
        _ => (Status::NotReached, error.to_string()),
    };
    (status, launch.without_values(&reason))
}

fn across_servers(configuration: &Configuration, servers: &[ServerReview], catalogues: &[Catalogue]) -> Vec<Finding> {
    let mut loaded = Vec::new();
    for ((server, reviewed), catalogue) in configuration.servers.iter().zip(servers).zip(catalogues) {
        let is_loaded =
            |tool: &&Value| server.entry.as_ref().is_some_and(|entry| entry.loads(Section::Tools.name_of(tool)));
        let tools = catalogue.items(Section::Tools).iter().filter(is_loaded).collect();
        loaded.push(Loaded { name: &reviewed.name, tools });
    }
    [combination::findings(&loaded, &configuration.groups), shadowing::findings(&loaded, &configuration.groups)]
        .concat()
}

fn open_questions(servers: &[ServerReview], is_complete: bool) -> Vec<&'static str> {
    let mut questions = vec![
        "What do the client's own tools, and the servers in its other files, add to these? Only this file was read (P7).",
    ];
    if !is_complete {
        questions.push("What do the servers that were not reviewed offer, alone and with the others (P7)?");
    }
    for question in servers.iter().flat_map(|server| &server.review).flat_map(|review| &review.open_questions) {
        if !questions.contains(question) {
            questions.push(question);
        }
    }
    questions
}
