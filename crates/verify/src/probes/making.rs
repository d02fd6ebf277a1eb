//! Objects that exist only once someone asks for them, such as an export or a share link.

use regex::Regex;
use scopewell_mcp::Era;
use serde_json::json;

use crate::plan::Object;
use crate::route::{Route, SafeCall, Values};
use crate::rules;
use crate::run::Run;

impl Run<'_> {
    pub(crate) async fn make_objects(&mut self, era: Era) {
        for object in self.plan.objects().filter(|object| object.made_by.is_some()) {
            match self.make(object, era).await {
                Ok(values) => self.address(object, values),
                Err(reason) => {
                    self.observed.skip(rules::ALLOWED_READS, format!("{object} could not be made: {reason}"))
                }
            }
        }
    }

    async fn make(&mut self, object: &Object, era: Era) -> Result<Values, String> {
        let (making, maker) = object.made_by.as_ref().zip(object.readers.first()).ok_or("nobody makes it")?;
        let caller = self.accepted(maker, era).await?;
        let call = SafeCall::of(&making.name, making.arguments.clone());
        let seen = self.read(&caller, "making", Route::Tool(&call), object).await;
        if !seen.is_served() {
            return Err(format!("{} did not serve {maker} in exchange {}", making.name, seen.number));
        }
        let mut values = Values::new();
        for (placeholder, pattern) in &making.take {
            let found = Regex::new(pattern).map_err(|error| error.to_string())?.captures(&seen.text);
            let found =
                found.ok_or_else(|| format!("exchange {} has nothing like `take.{placeholder}`", seen.number))?;
            values.insert(placeholder.clone(), found.get(1).unwrap_or(found.get_match()).as_str().to_owned());
        }
        self.wire.event(json!({"event": "object made", "object": object.name, "values": values}));
        Ok(values)
    }
}
