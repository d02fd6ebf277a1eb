//! Where Swagger 2 differs from OpenAPI 3: its servers, its ways to sign in, and its bodies.

use serde_json::Value;

use super::schema::Fields;
use super::{Api, NOTHING, Operation, entries, items, quoted, text, write_description};

const MAX_MEDIA_TYPES: usize = 20;
const MAX_SCHEMES: usize = 20;

impl Api {
    pub(super) fn is_swagger(&self) -> bool {
        self.root().get("swagger").is_some() && self.root().get("openapi").is_none()
    }

    /// An address for each scheme. With no host, the API is wherever its description is.
    pub(super) fn swagger_servers(&self, operation: &Operation<'_>) -> Vec<String> {
        let root = self.root();
        let base_path = text(root, "basePath").unwrap_or_default().trim_end_matches('/');
        let template = root.get("x-ms-parameterized-host").and_then(|host| text(host, "hostTemplate"));
        let Some(host) = template.or(text(root, "host")) else {
            return Vec::from_iter((!base_path.is_empty()).then(|| base_path.to_owned()));
        };
        match self.listed(operation, "schemes").as_slice() {
            schemes if schemes.is_empty() || host.starts_with('{') || host.contains("://") => {
                vec![format!("{host}{base_path}")]
            }
            schemes => schemes.iter().map(|scheme| format!("{scheme}://{host}{base_path}")).collect(),
        }
    }

    /// What a request must carry for each of the operation's ways to sign in.
    pub(super) fn write_swagger_security<'a>(
        &'a self,
        operation: &Operation<'a>,
        page: &mut Fields<'a, '_, '_>,
    ) -> Result<(), String> {
        let required = items(self.nearest(operation, "security"), "security").filter_map(Value::as_object).flatten();
        let mut heading = Some("## Authentication");
        for (name, scopes) in required.take(MAX_SCHEMES) {
            let definition = self.section("securityDefinitions").get(name).filter(|written| self.is_shown(written));
            let Some(definition) = definition.map(|written| self.resolve(written)) else { continue };
            let mut facts = Vec::from_iter(text(definition, "type").map(quoted));
            if let Some((place @ ("header" | "query"), name)) = text(definition, "in").zip(text(definition, "name")) {
                facts.push(format!("in {place} as {}", quoted(name)));
            }
            for key in ["flow", "authorizationUrl", "tokenUrl"] {
                facts.extend(text(definition, key).map(|value| format!("{key} {}", quoted(value))));
            }
            let scopes = scopes.as_array().into_iter().flatten().filter_map(Value::as_str).take(MAX_SCHEMES);
            facts.extend(scopes.map(|scope| format!("scope {}", quoted(scope))));
            let description = page.document.phrase(text(definition, "description").unwrap_or_default())?;
            let colon = if description.is_empty() { "" } else { ": " };
            if let Some(heading) = heading.take() {
                page.writer.paragraph(heading);
            }
            page.writer.prose_line(0, &format!("- {} ({}){colon}{description}", quoted(name), facts.join(", ")));
        }
        Ok(())
    }

    /// Whether a parameter is a request's body, or a field of its form.
    pub(super) fn is_in_body(&self, parameter: &Value) -> bool {
        self.is_swagger() && matches!(text(self.resolve(parameter), "in"), Some("body" | "formData"))
    }

    pub(super) fn write_swagger_request<'a>(
        &'a self,
        operation: &Operation<'a>,
        parameters: &[&'a Value],
        page: &mut Fields<'a, '_, '_>,
    ) -> Result<(), String> {
        let parameters = parameters.iter().map(|parameter| self.resolve(parameter));
        let (bodies, form): (Vec<_>, Vec<_>) = parameters.partition(|parameter| text(parameter, "in") == Some("body"));
        let mut media_types = self.listed(operation, "consumes");
        page.writer.paragraph("## Request body");
        for body in bodies {
            if let Some(description) = self.text_of(body, "description", page.document)? {
                write_description(&description, page.writer, page.document)?;
            }
            if body.get("required") == Some(&Value::Bool(true)) {
                page.writer.paragraph("It is required.");
            }
            self.write_swagger_content(body, &media_types, page)?;
        }
        if !form.is_empty() {
            // A description's own list is often for its other operations.
            media_types.retain(|media_type| media_type.contains("form"));
            let has_file = form.iter().any(|field| text(field, "type") == Some("file"));
            if media_types.is_empty() {
                media_types.push(if has_file { "multipart/form-data" } else { "application/x-www-form-urlencoded" });
            }
            page.body(&media_types, &NOTHING)?;
            form.into_iter().try_for_each(|field| page.parameter(field, None))?;
        }
        Ok(())
    }

    /// The schema and the example of a body parameter or a response.
    pub(super) fn write_swagger_content<'a>(
        &'a self,
        message: &'a Value,
        media_types: &[&str],
        page: &mut Fields<'a, '_, '_>,
    ) -> Result<(), String> {
        let schema = message.get("schema");
        if let Some(schema) = schema {
            page.body(media_types, schema)?;
        }
        let mut examples = entries(message, "examples").chain(entries(message, "x-examples"));
        let own = examples.find(|(name, example)| !name.starts_with("x-") && self.is_shown(example));
        let of_schema = || schema?.get("example").or(self.resolve(schema?).get("example"));
        let are_shown =
            ["examples", "x-examples"].iter().filter_map(|key| message.get(key)).all(|all| self.is_shown(all));
        // An example could show the very fields that were left out.
        match own.map(|(_, example)| example).or_else(of_schema).filter(|_| are_shown && !page.has_left_out) {
            Some(example) => self.write_example(example, page.writer, page.document),
            None => Ok(()),
        }
    }

    /// A list such as `produces`, which an operation may have in place of its description's.
    pub(super) fn listed<'a>(&'a self, operation: &Operation<'a>, key: &str) -> Vec<&'a str> {
        items(self.nearest(operation, key), key)
            .filter_map(Value::as_str)
            .map(str::trim)
            .take(MAX_MEDIA_TYPES)
            .collect()
    }

    fn nearest<'a>(&'a self, operation: &Operation<'a>, key: &str) -> &'a Value {
        if operation.fields.get(key).is_some() { operation.fields } else { self.root() }
    }
}
