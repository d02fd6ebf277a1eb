<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="scopewell verify" timestamp="{{ report.started.strftime("%Y-%m-%dT%H:%M:%S") }}" tests="{{ report.checks.len() + report.gates.len() }}" failures="{{ report.junit_failures() }}" errors="0" skipped="{{ report.junit_skips() }}">
{%- for gate in report.gates %}
    <testcase classname="gate" name="{{ gate.name }}">
      {%- if gate.outcome.holds_a_gate() %}<failure type="{{ gate.outcome }}" message="{{ gate.held_by.join(", ") }}"/>
      {%- else if let Some(reason) = gate.reason %}<skipped message="{{ reason }}"/>{% endif -%}
    </testcase>
{%- endfor %}
{%- for check in report.checks %}
    <testcase classname="{{ check.rule.control }}" name="{{ check.rule.name }}">
      {%- if let Some(reason) = check.reason -%}
        {%- if let Some(risk) = check.accepted %}<system-out>Accepted by {{ risk.owner }}: {{ reason }}</system-out>
        {%- else if check.outcome == Outcome::Fail %}<failure type="fail" message="{{ reason }}"/>
        {%- else %}<skipped message="{{ reason }}"/>{% endif -%}
      {%- endif -%}
    </testcase>
{%- endfor %}
  </testsuite>
</testsuites>
