use scopewell_admin::{examine_model, examine_sources, examine_store, runtime};
use scopewell_problem::{Condition, Diagnosis, Problem};
use scopewell_server::examine_settings;
use serde_json::json;

use super::Verdict;
use crate::context::{Context, Database, GlobalFlags, Purpose};
use crate::output::Output;

pub(super) fn run(flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
    let described = flags
        .config_file()
        .map_or("there is no file, so the defaults apply".to_owned(), |file| format!("{} is sound", file.display()));
    let checks = match flags.read_config() {
        Ok(config) => {
            let mut checks = vec![Diagnosis::of("configuration", Ok(described))];
            let context = examine_database(flags, output, &mut checks);
            let store = context.as_ref().map(|context| &*context.store);
            let data_folder = flags.data_folder().unwrap_or_default();
            checks.extend(examine_model(&config.search, &data_folder, &flags.actor().tenant, store));
            checks.extend(runtime()?.block_on(examine_settings(&config, &flags.actor().tenant, store)));
            checks
        }
        Err(problem) => vec![Diagnosis::of("configuration", Err(problem))],
    };
    let lines = checks.iter().map(|Diagnosis { name, outcome, message, help }| {
        let help = help.as_ref().map(|help| format!("\n         fix: {help}")).unwrap_or_default();
        format!("{:7}  {name}: {message}{help}", format!("{outcome:?}").to_lowercase())
    });
    output.result(&json!({"checks": checks}), lines.collect::<Vec<_>>().join("\n"))?;
    Ok(if checks.iter().any(|check| check.outcome == Condition::Failed) { Verdict::Finding } else { Verdict::Success })
}

fn examine_database(flags: &GlobalFlags, output: Output, checks: &mut Vec<Diagnosis>) -> Option<Context> {
    if let Ok(Database::Sqlite(file)) = flags.database()
        && !file.exists()
    {
        checks.push(Diagnosis::warning(
            "database",
            format!("there is none at {} yet", file.display()),
            "run `scopewell serve FOLDER`, or check --data",
        ));
        return None;
    }
    let examined = Context::open(flags, output, Purpose::UseOrCreate).and_then(|context| {
        let folder = flags.data_folder().unwrap_or_default();
        let config = &context.config;
        checks.extend(examine_store(&context.operator(), &folder, config.audit.seal.is_some())?);
        checks.extend(examine_sources(&config.synced_sources(&context.actor.tenant), &context.store)?);
        Ok(context)
    });
    examined.map_err(|problem| checks.push(Diagnosis::of("database", Err(problem)))).ok()
}
