//! One operation's page.

use serde_json::Value;

use super::schema::Fields;
use super::{Api, Operation, entries, items, quoted, text};
use crate::document::Document;
use crate::reader::mdx;
use crate::writer::Writer;

const MAX_EXAMPLE_BYTES: usize = 2000;

impl Api {
    pub(crate) fn write(
        &self,
        operation: &Operation<'_>,
        writer: &mut Writer,
        document: &mut Document<'_>,
    ) -> Result<(), String> {
        let Operation { method, path, item, fields, .. } = *operation;
        writer.paragraph(&quoted(&format!("{} {path}", method.to_uppercase())));
        let nearest = |key| {
            [fields, item, self.root()]
                .into_iter()
                .find(|part| part.get(key).is_some())
                .into_iter()
                .flat_map(move |part| items(part, key))
        };
        let list = |name: &str, values: Vec<&str>| {
            (!values.is_empty())
                .then(|| format!("{name}: {}.", values.into_iter().take(20).map(quoted).collect::<Vec<_>>().join(", ")))
        };
        let facts = [
            operation.is_webhook.then(|| "This is a webhook: the API sends this request.".to_owned()),
            (fields.get("deprecated") == Some(&Value::Bool(true))).then(|| "**Deprecated.**".to_owned()),
            list("Operation", text(fields, "operationId").into_iter().collect()),
            list("Tags", items(fields, "tags").filter_map(Value::as_str).collect()),
            list(
                "Server",
                nearest("servers")
                    .filter(|server| self.is_shown(server))
                    .filter_map(|server| text(server, "url"))
                    .collect(),
            ),
            list(
                "Authentication",
                nearest("security")
                    .filter_map(Value::as_object)
                    .flat_map(|schemes| schemes.keys().map(String::as_str))
                    .collect(),
            ),
        ];
        if let Some(description) = text(fields, "description").or(text(item, "description")) {
            write_description(description, writer, document)?;
        }
        writer.paragraph(&facts.into_iter().flatten().collect::<Vec<_>>().join(" "));

        let mut page = Fields::new(self, writer, document);
        let same = |a: &Value, b: &Value| {
            ["name", "in"].iter().all(|key| self.resolve(a).get(key) == self.resolve(b).get(key))
        };
        let inherited = items(item, "parameters")
            .take(1000)
            .filter(|shared| !items(fields, "parameters").any(|own| same(own, shared)));
        let parameters: Vec<_> =
            inherited.chain(items(fields, "parameters")).filter(|parameter| self.is_shown(parameter)).collect();
        if !parameters.is_empty() {
            page.writer.paragraph("## Parameters");
            parameters.into_iter().try_for_each(|parameter| page.parameter(self.resolve(parameter), None))?;
        }
        if let Some(body) = fields.get("requestBody").filter(|body| self.is_shown(body)) {
            page.writer.paragraph("## Request body");
            self.write_content(self.resolve(body), &mut page)?;
        }
        for (status, response) in entries(fields, "responses")
            .filter(|(status, response)| !status.starts_with("x-") && self.is_shown(response))
        {
            page.writer.paragraph(&format!(
                "## Response {}",
                status.chars().filter(char::is_ascii_alphanumeric).take(10).collect::<String>()
            ));
            self.write_content(self.resolve(response), &mut page)?;
        }
        Ok(())
    }

    fn write_content<'a>(&'a self, message: &'a Value, page: &mut Fields<'a, '_, '_>) -> Result<(), String> {
        if let Some(description) = text(message, "description") {
            write_description(description, page.writer, page.document)?;
        }
        for (name, header) in entries(message, "headers").filter(|(_, header)| self.is_shown(header)) {
            page.parameter(self.resolve(header), Some(name))?;
        }
        for (media_type, content) in entries(message, "content").take(20) {
            page.body(media_type, content.get("schema").unwrap_or(&Value::Null))?;
            let named = entries(content, "examples")
                .filter(|(_, example)| self.is_shown(example))
                .find_map(|(_, example)| self.resolve(example).get("value"));
            let example = content.get("example").or(named).map(|example| format!("{example:#}"));
            // An example could show the very fields that were left out.
            if let Some(example) = example.filter(|example| example.len() <= MAX_EXAMPLE_BYTES && !page.has_left_out) {
                page.writer.paragraph("Example:");
                page.writer.code("json", &example);
            }
        }
        Ok(())
    }

    /// The description's own introduction, if it says enough to be a page.
    pub(crate) fn overview(&self) -> Option<(&str, &str)> {
        let info = self.section("info");
        text(info, "title").zip(text(info, "description").filter(|description| description.len() > 500))
    }
}

pub(super) fn write_description(
    description: &str,
    writer: &mut Writer,
    document: &mut Document<'_>,
) -> Result<(), String> {
    writer.blank_line();
    document.nested(writer, |writer, document| mdx::write(description, writer, document))?;
    writer.blank_line();
    Ok(())
}
