//! A risk that someone has decided to live with for a while (V5).

use jiff::Timestamp;
use scopewell_page::date::Period;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AcceptedRisk {
    /// A finding's rule, or a check's name.
    #[serde(alias = "check")]
    pub rule: String,
    /// With none, it covers every target of that rule.
    pub target: Option<String>,
    #[serde(deserialize_with = "stated")]
    pub exposes: String,
    #[serde(deserialize_with = "stated")]
    pub offset_by: String,
    #[serde(deserialize_with = "stated")]
    pub owner: String,
    /// The last moment at which it counts.
    #[serde(deserialize_with = "end_of_day")]
    pub review: Timestamp,
}

impl AcceptedRisk {
    pub fn covers(&self, rule: &str, target: &str) -> bool {
        self.rule == rule && self.target.as_deref().is_none_or(|own| own == target) && !self.has_lapsed()
    }

    pub fn has_lapsed(&self) -> bool {
        Timestamp::now() > self.review
    }
}

fn stated<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Some(String::deserialize(deserializer)?)
        .filter(|text| !text.trim().is_empty())
        .ok_or_else(|| D::Error::custom("an accepted risk leaves no field empty"))
}

fn end_of_day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let date = toml::Value::deserialize(deserializer)?;
    let period = Period::parse(&date.as_str().map_or_else(|| date.to_string(), str::to_owned))
        .map_err(|cause| D::Error::custom(format!("`review` is not a date; {cause}")))?;
    Ok(period.start.max(period.end - jiff::SignedDuration::from_secs(1)))
}
