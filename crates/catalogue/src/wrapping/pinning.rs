//! Captures a server as its guard will see it, and holds that against any earlier approval.

use std::path::Path;

use scopewell_client::{ClientError, HeaderMap, Target, bearing};
use scopewell_egress::EgressError;
use scopewell_oauth::{LoopbackSignIn, OAuthConfig, OAuthError, ProtectedServer};
use url::Url;

use super::ShowSignIn;
use super::client_file::cannot_write;
use super::report::{ServerOutcome, Status};
use super::rewrite::Rewrite;
use crate::configuration::{Launch, Server};
use crate::secrets::SECRET;
use crate::{Address, Catalogue, Comparison, Finding, Lock, Review, Severity, probe_authorization};

pub(super) struct Pinned {
    pub(super) lock: Lock,
    /// Those that are high.
    pub(super) findings: Vec<Finding>,
    pub(super) notes: Vec<String>,
    pub(super) has_signed_in: bool,
}

/// It writes nothing.
pub(super) async fn pin(
    server: &Server,
    launch: &Launch,
    rewrite: &Rewrite,
    show_sign_in: Option<ShowSignIn>,
) -> Result<Pinned, Box<ServerOutcome>> {
    let not_wrapped = |cause: &str| Box::new(ServerOutcome::left(server, Status::NotWrapped, cause));
    let file = Path::new(&rewrite.lock);
    let earlier = file.exists().then(|| Lock::read(file)).transpose();
    let earlier = earlier.map_err(|cause| not_wrapped(&format!("{cause}; delete that file to pin it anew")))?;
    let offered = earlier.as_ref().map(|earlier| earlier.catalogue.offered.clone()).unwrap_or_default();

    let (target, address) = as_guarded(launch, rewrite);
    let mut headers = launch.headers.clone();
    let expected = earlier.as_ref().and_then(|earlier| earlier.catalogue.era);
    let mut fetched = Catalogue::fetch(&target, expected, &offered, &headers).await;
    let mut has_signed_in = false;
    if let (Err(ClientError::Unauthorized(401)), Target::Http(endpoint), Some(show)) = (&fetched, &target, show_sign_in)
        && !headers.contains_key("authorization")
    {
        let token = sign_in(&endpoint.url, |link| show(&server.label(), link)).await;
        headers
            .extend(token.map_err(|error| not_wrapped(&launch.without_values(&format!("cannot sign in: {error}"))))?);
        has_signed_in = true;
        fetched = Catalogue::fetch(&target, expected, &offered, &headers).await;
    }
    let (catalogue, era) = fetched.map_err(|error| not_wrapped(&failure(launch, &error)))?;
    if catalogue.without(&launch.secrets()).digest() != catalogue.digest() {
        return Err(not_wrapped("it repeats one of its secrets in its catalogue, so a lock file would hold that"));
    }
    let mut notes = Vec::new();
    let mut source = Some(address.source());
    // Once a variable is expanded, nothing in the command may show that its value is a secret.
    if source.take_if(|source| source.command.iter().flatten().any(|word| launch.is_disclosed_by(word))).is_some() {
        notes.push("its lock file does not record its command, which has a secret in it".to_owned());
    }
    let lock = Lock { catalogue, source };
    if let Some(earlier) = &earlier {
        let changes = Comparison::of(earlier, &lock).changes;
        if !changes.is_empty() {
            let cause = "it has changed since it was pinned; to approve that, delete its lock file and wrap again";
            return Err(Box::new(ServerOutcome { lock: Some(rewrite.lock.clone()), changes, ..*not_wrapped(cause) }));
        }
    }

    let mut probed = None;
    if let Target::Http(endpoint) = &target {
        match probe_authorization(endpoint, era, &headers).await {
            Ok(findings) => probed = Some(findings),
            Err(error) => notes.push(format!("its authorization was not reviewed: {}", failure(launch, &error))),
        }
    }
    let mut findings = Review::of(&lock.catalogue, None, probed).findings;
    findings.retain(|finding| finding.reaches(Severity::High));
    notes.extend(has_signed_in.then(|| "its agent will show you a link at which the guard signs in".to_owned()));
    Ok(Pinned { lock, findings, notes, has_signed_in })
}

/// The header with a token that is not kept.
async fn sign_in(url: &Url, show: impl FnOnce(&Url)) -> Result<HeaderMap, OAuthError> {
    let sign_in = LoopbackSignIn::begin(ProtectedServer::new(url.clone(), OAuthConfig::default())?).await?;
    show(&sign_in.link);
    sign_in.finish(|tokens| Ok(bearing(Some(tokens.access())))).await
}

/// A lock file that is there already has been found to agree, and stays.
pub(super) fn keep(lock: &Lock, file: &Path) -> Result<(), String> {
    if file.exists() {
        return Ok(());
    }
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder).and_then(|()| lock.write(file)).map_err(|error| cannot_write(file, &error))
}

/// A command gets only what its guard will give it, so that one which needs more fails now and not in the client.
fn as_guarded(launch: &Launch, rewrite: &Rewrite) -> (Target, Address) {
    let mut target = launch.target.clone();
    let address = match &mut target {
        Target::Http(endpoint) => Address::Url(endpoint.url.to_string()),
        Target::Command(program, _) => {
            program.environment.get_or_insert_default().retain(|(name, _)| rewrite.variables.contains(name));
            Address::Command(program.command.iter().map(|word| word.to_string_lossy().into_owned()).collect())
        }
    };
    (target, address)
}

/// It repeats neither the program nor the host, since a variable may have gone into either.
fn failure(launch: &Launch, error: &ClientError) -> String {
    let cause = match error {
        ClientError::Unauthorized(401) => format!("{error}; if it takes OAuth, add --authorize"),
        ClientError::Start { cause, .. } => format!("its command cannot be started: {cause}"),
        ClientError::Egress(EgressError::Unreachable { cause, .. }) => format!("it cannot be reached: {cause}"),
        ClientError::Ended => "its process ended, perhaps for want of a variable that its entry does not name; \
                               `scopewell review -- COMMAND` shows what it prints"
            .to_owned(),
        _ => error.to_string(),
    };
    launch.secrets().iter().fold(launch.without_values(&cause), |cause, secret| cause.replace(secret, SECRET))
}
