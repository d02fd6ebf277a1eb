//! Swagger 2 descriptions.

use super::*;

const SHOP: &str = r##"
swagger: 2.0
host: shop.example
basePath: /v1
schemes: [https]
consumes: [application/json]
produces: [application/json, application/xml]
security: [{key: []}]
securityDefinitions:
  key: {type: apiKey, in: header, name: X-Key}
  user: {type: oauth2, flow: application, tokenUrl: "https://shop.example/token"}
parameters:
  sizes: {name: sizes, in: query, type: array, items: {type: string, enum: [s, m]}, collectionFormat: csv}
responses:
  Missing: {description: No such lamp., schema: {$ref: "parts/common.json#/definitions/Fault"}}
paths:
  /lamps/{id}:
    parameters: [{name: id, in: path, required: true, type: integer, format: int64, minimum: 1}]
    put:
      operationId: save
      parameters:
        - $ref: "#/parameters/sizes"
        - {name: lamp, in: body, required: true, description: The lamp., schema: {$ref: "#/definitions/Lamp"}}
      responses:
        200:
          description: Saved.
          headers: {X-Left: {type: integer, description: Calls left.}}
          schema: {$ref: "#/definitions/Lamp"}
          examples: {application/json: {name: Aurora}}
        404: {$ref: "#/responses/Missing"}
    post:
      operationId: upload
      schemes: [wss]
      security: [{user: [write]}]
      parameters: [{name: photo, in: formData, type: file, required: true}]
definitions:
  Lamp: {type: object, required: [name], properties: {name: {type: string}, watts: {type: number, x-nullable: true}}}
"##;

#[test]
fn a_swagger_operation_has_its_server_parameters_bodies_and_ways_to_sign_in() {
    let common = r#"{"definitions": {"Fault": {"properties": {"code": {"type": "string"}}}}}"#;
    let site = read(&[("api.yaml", SHOP), ("parts/common.json", common)]);
    assert_eq!(warnings(&site), "");
    assert_has(
        &page(&site, "api/save").text,
        &[
            "Server: `https://shop.example/v1`.",
            "- `id` (integer as int64, in path, required, minimum `1`)",
            "- `sizes` (array of string, in query, collectionFormat `csv`, one of `s` `m`)",
            "## Request body\n\nThe lamp.\n\nIt is required.\n\n`application/json`, `Lamp`\n\n- `name` (string, required)",
            "- `watts` (number, nullable)",
            "- `X-Left` (integer, in header): Calls left.",
            "`application/json`, `application/xml`, `Lamp`, fields as above",
            "\"name\": \"Aurora\"",
            "## Response 404\n\nNo such lamp.",
            "- `code` (string)",
            "- `key` (`apiKey`, in header as `X-Key`)",
        ],
    );
    assert_has(
        &page(&site, "api/upload").text,
        &[
            "`wss://shop.example/v1`",
            "## Request body\n\n`multipart/form-data`\n\n- `photo` (file, in formData, required)",
            "tokenUrl `https://shop.example/token`, scope `write`",
        ],
    );
}

#[test]
fn a_swagger_description_is_restricted_as_an_openapi_one_is() {
    let api = r##"
swagger: "2.0"
tags: [{name: ops, x-groups: [ops]}]
security: [{back: []}]
securityDefinitions: {back: {type: apiKey, in: header, name: unseen, x-internal: true}}
paths:
  /a:
    get: {operationId: open, parameters: [{name: seen, in: query}, {name: unseen, in: query, x-internal: true}]}
    put: {operationId: tagged, tags: [ops]}
    delete: {operationId: gone, x-internal: true}
    head: {operationId: trigger, x-ms-visibility: internal}
    patch:
      operationId: form
      parameters: [{name: seen, in: formData}, {name: unseen, in: formData, x-groups: [ops]}]
    post:
      operationId: body
      parameters: [{name: b, in: body, schema: {$ref: "#/definitions/A"}}]
      responses: {200: {schema: {$ref: "#/definitions/A"}, examples: {application/json: {unseen: 1}}}}
definitions:
  A: {properties: {seen: {description: "A <!-- unseen -->"}, unseen: {x-internal: true}}, example: {unseen: 1}}
"##;
    let site = read(&[("api.yaml", api)]);
    assert_eq!(places(&site), ["body", "form", "open", "tagged"].map(|name| format!("latest/en/api/{name}")));
    assert_eq!(audience_of(&site, "api/tagged"), "members in ops");
    for name in ["api/open", "api/form", "api/body"] {
        let text = &page(&site, name).text;
        assert!(text.contains("`seen`") && !text.contains("unseen"), "{text}");
    }
}
