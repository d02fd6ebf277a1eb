use super::*;

fn taking(name: &str, description: &str, properties: Value) -> Value {
    let mut tool = tool(name, description);
    tool["inputSchema"] = json!({"type": "object", "required": ["any"], "properties": properties});
    tool
}

fn serving(tools: impl Into<Value>) -> Installation {
    Installation::with(&[("server.json", &json!({"tools": tools.into()}).to_string())])
}

#[test]
fn a_tool_that_runs_any_code_is_the_first_line() {
    let text = json!({"type": "string", "maxLength": 9});
    let installation = serving([
        taking("a", "Gets.", json!({"url": text, "password": text, "tenant": text})),
        taking("y", "Runs any shell command.", json!({"input": text})),
        taking("z", "Evaluates.", json!({"script": text})),
    ]);
    assert_eq!(installation.show("review server.json").lines().next(), Some("Runs any code: tools/y, tools/z"));
    assert_eq!(
        findings(&review(&installation, "server.json"))[..3],
        ["medium runs-code tools/y", "medium runs-code tools/z", "medium open-url tools/a"]
    );
}

#[test]
fn a_read_only_tool_that_saves_to_a_file_is_doubtful() {
    let said = |text: &str| json!({"type": "string", "description": text});
    for (description, properties, is_doubtful) in [
        ("Takes a screenshot.", json!({"filename": said("File name to save the screenshot to.")}), true),
        ("Gets a report.", json!({"outputPath": said("")}), true),
        ("Gets a trace and saves it to a file.", json!({}), true),
        ("Reads a trace.", json!({"path": said("The saved trace to read.")}), false),
        ("Shows a log.", json!({"output_file": said("The output file to read.")}), false),
        ("Gets a report. It does not write anything to disk.", json!({"output": said("One of json, text.")}), false),
    ] {
        let reviewed = review(&serving([taking("get_it", description, properties)]), "server.json");
        let is_found = findings(&reviewed).contains(&"medium doubtful-read-only tools/get_it".to_owned());
        assert_eq!(is_found, is_doubtful, "{description}");
        assert_eq!(reviewed["surface"][0]["marks"][0], if is_doubtful { "writes" } else { "read_only" });
    }
}

#[test]
fn unbounded_inputs_are_one_finding_and_accepting_one_tool_excuses_no_other() {
    let installation = serving(["a", "b", "c"].map(|name| taking(name, "Gets.", json!({"query": {"type": "string"}}))));
    let reviewed = review(&installation, "server.json");
    assert_eq!(findings(&reviewed), ["low unbounded-input tools"]);
    assert_eq!(each(&reviewed["findings"][0]["folded"], "target"), ["tools/a", "tools/b", "tools/c"]);

    let accepting = |targets: &[&str], code: i32| {
        let rest = "rule = 'unbounded-input'\nexposes = 'x'\noffset_by = 'y'\nowner = 'z'\nreview = 2999-01-01";
        let risks: String = targets.iter().map(|target| format!("[[accepted]]\n{target}\n{rest}\n")).collect();
        installation.write("authority.toml", format!("statement = 'It reads.'\n{risks}"));
        let output = installation.exit(code, "review server.json --json --authority authority.toml --fail-on low");
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["findings"].take()
    };
    let partly = accepting(&["target = 'tools/b'"], 1);
    assert_eq!(each(&partly[0]["folded"], "target"), ["tools/a", "tools/c"]);
    assert_eq!((&partly[1]["target"], &partly[1]["accepted"]["owner"]), (&json!("tools/b"), &json!("z")));
    accepting(&["target = 'tools/a'", "target = 'tools/b'", "target = 'tools/c'"], 0);
    assert_eq!(each(&accepting(&[""], 0), "target"), ["tools"]);
}
