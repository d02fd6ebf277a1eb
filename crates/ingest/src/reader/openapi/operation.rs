//! One operation's page.

use scopewell_page::paths;
use serde_json::Value;

use super::schema::Fields;
use super::{Api, Operation, entries, items, quoted, text, write_description};
use crate::document::{Document, NOT_AVAILABLE};
use crate::format::Format;
use crate::writer::Writer;

const MAX_EXAMPLE_BYTES: usize = 2000;
const MAX_CODE_SAMPLES: usize = 20;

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
        let hosts = if self.is_swagger() { self.swagger_servers(operation) } else { Vec::new() };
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
                    .chain(hosts.iter().map(String::as_str))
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
        let description = match self.text_of(fields, "description", document)? {
            None => self.text_of(item, "description", document)?,
            own => own,
        };
        if let Some(description) = description {
            write_description(&description, writer, document)?;
        }
        writer.paragraph(&facts.into_iter().flatten().collect::<Vec<_>>().join(" "));

        let mut page = Fields::new(self, writer, document);
        let same = |a: &Value, b: &Value| {
            ["name", "in"].iter().all(|key| self.resolve(a).get(key) == self.resolve(b).get(key))
        };
        let inherited = items(item, "parameters")
            .take(1000)
            .filter(|shared| !items(fields, "parameters").any(|own| same(own, shared)));
        let (parameters, left_out): (Vec<_>, Vec<_>) =
            inherited.chain(items(fields, "parameters")).partition(|parameter| self.is_shown(parameter));
        let (in_body, parameters): (Vec<_>, Vec<_>) =
            parameters.into_iter().partition(|parameter| self.is_in_body(parameter));
        if !parameters.is_empty() {
            page.writer.paragraph("## Parameters");
            parameters.into_iter().try_for_each(|parameter| page.parameter(self.resolve(parameter), None))?;
        }
        if let Some(body) = fields.get("requestBody").filter(|body| self.is_shown(body)) {
            page.writer.paragraph("## Request body");
            self.write_content(self.resolve(body), &mut page)?;
        }
        if !in_body.is_empty() {
            self.write_swagger_request(operation, &in_body, &mut page)?;
        }
        for (status, response) in entries(fields, "responses")
            .filter(|(status, response)| !status.starts_with("x-") && self.is_shown(response))
        {
            page.writer.paragraph(&format!(
                "## Response {}",
                status.chars().filter(char::is_ascii_alphanumeric).take(10).collect::<String>()
            ));
            self.write_content(self.resolve(response), &mut page)?;
            if self.is_swagger() {
                self.write_swagger_content(self.resolve(response), &self.listed(operation, "produces"), &mut page)?;
            }
        }
        if self.is_swagger() {
            self.write_swagger_security(operation, &mut page)?;
        }
        let has_hidden_body = fields.get("requestBody").is_some_and(|body| !self.is_shown(body));
        // Like an example, a sample could show the very fields that were left out.
        if page.has_left_out || !left_out.is_empty() || has_hidden_body {
            Ok(())
        } else {
            self.write_code_samples(fields, writer, document)
        }
    }

    fn write_code_samples(
        &self,
        fields: &Value,
        writer: &mut Writer,
        document: &mut Document<'_>,
    ) -> Result<(), String> {
        let lists = ["x-codeSamples", "x-code-samples"].into_iter().filter_map(|key| fields.get(key));
        let samples =
            lists.filter(|list| self.is_shown(list)).filter_map(|list| self.resolve(list).as_array()).flatten();
        let mut heading = Some("## Code samples");
        for sample in samples.take(MAX_CODE_SAMPLES).filter(|sample| self.is_shown(sample)) {
            let sample = self.resolve(sample);
            let Some(code) = self.text_of(sample, "source", document)? else { continue };
            document.spend(code.len())?;
            if let Some(heading) = heading.take() {
                writer.paragraph(heading);
            }
            let language = text(sample, "lang").and_then(|name| name.split_whitespace().next()).unwrap_or_default();
            let label = document.phrase(text(sample, "label").unwrap_or_default())?;
            writer.titled_code(&language.to_lowercase(), &label, &code);
        }
        Ok(())
    }

    fn write_content<'a>(&'a self, message: &'a Value, page: &mut Fields<'a, '_, '_>) -> Result<(), String> {
        if let Some(description) = self.text_of(message, "description", page.document)? {
            write_description(&description, page.writer, page.document)?;
        }
        for (name, header) in entries(message, "headers").filter(|(_, header)| self.is_shown(header)) {
            page.parameter(self.resolve(header), Some(name))?;
        }
        for (media_type, content) in entries(message, "content").take(20) {
            page.body(&[media_type.as_str()], content.get("schema").unwrap_or(&Value::Null))?;
            let named = entries(content, "examples")
                .filter(|(_, example)| self.is_shown(example))
                .find_map(|(_, example)| self.resolve(example).get("value"));
            // An example could show the very fields that were left out.
            if let Some(example) = content.get("example").or(named).filter(|_| !page.has_left_out) {
                self.write_example(example, page.writer, page.document)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_example(
        &self,
        example: &Value,
        writer: &mut Writer,
        document: &mut Document<'_>,
    ) -> Result<(), String> {
        let is_reference = text(example, "$ref").is_some();
        if is_reference && !self.is_shown(example) {
            return Ok(());
        }
        let (language, code) = match self.text_file(example) {
            Some(file) => (paths::extension(&file), document.part_of_api(&file)?),
            None if is_reference && self.resolve(example).is_null() => (String::new(), None),
            None => ("json".to_owned(), Some(format!("{:#}", self.resolve(example)))),
        };
        let code = code.as_deref().unwrap_or(NOT_AVAILABLE);
        if code.len() <= MAX_EXAMPLE_BYTES {
            writer.paragraph("Example:");
            writer.code(&language, code);
        }
        Ok(())
    }

    /// The title of the description's own introduction, if that has a file of its own or says enough to be a page.
    pub(crate) fn overview_title(&self) -> Option<&str> {
        let info = self.section("info");
        let description = info.get("description")?;
        let is_page = text(description, "$ref").is_some() || description.as_str()?.trim().len() > 500;
        text(info, "title").filter(|_| is_page)
    }

    pub(crate) fn write_overview(&self, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
        let description = self.text_of(self.section("info"), "description", document)?;
        document.write(Format::Markdown, &description.unwrap_or_default(), writer)
    }
}
