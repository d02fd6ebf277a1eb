<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="scopewell verify" timestamp="2026-12-26T10:47:24" tests="46" failures="6" errors="0" skipped="40">
    <testcase classname="gate" name="scope"><failure type="not_run" message="allowed-reads, no-credential, bad-credential, resource-scope, tool-scope, prompt-scope, warm-cache, listing-scope, completion-scope, uniform-denial, caller-chosen-scope, session-binding, uri-spellings, foreign-scheme, template-values, subscription-scope, subscription-content"/></testcase>
    <testcase classname="gate" name="content"><failure type="not_run" message="prompt-arguments, injection-inert, content-delimited, hidden-text"/></testcase>
    <testcase classname="gate" name="outbound"><failure type="not_run" message="fetch-by-argument, redirect"/></testcase>
    <testcase classname="gate" name="revocation"><failure type="not_run" message="lapsed-credential, cache-hints, withdrawal, stream-withdrawal"/></testcase>
    <testcase classname="gate" name="schema"><failure type="not_run" message="catalogue-pinned, catalogue-stable, diff-finds-widening, guard-withholds-widening"/></testcase>
    <testcase classname="gate" name="citations"><failure type="not_run" message="citations-open"/></testcase>
    <testcase classname="V1" name="allowed-reads"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K1" name="no-credential"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K1" name="bad-credential"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K1" name="lapsed-credential"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K1" name="token-in-query"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K1" name="foreign-origin"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S2" name="resource-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S2" name="tool-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S5" name="prompt-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K8" name="warm-cache"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S4" name="listing-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S4" name="completion-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S6" name="uniform-denial"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S1" name="caller-chosen-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S1" name="session-binding"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K8" name="cache-hints"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="U1" name="uri-spellings"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="U2" name="foreign-scheme"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="U3" name="template-values"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="U4" name="broken-unicode"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="C4" name="prompt-arguments"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="C1" name="injection-inert"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="C2" name="content-delimited"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="C3" name="hidden-text"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="U4" name="huge-reply"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="U5" name="burst"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="S8" name="citations-open"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="N1" name="subscription-scope"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="N3" name="subscription-content"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="K6" name="withdrawal"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="N2" name="stream-withdrawal"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="O1" name="fetch-by-argument"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="O2" name="redirect"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="O2" name="rebinding"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="P1" name="catalogue-pinned"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="P1" name="catalogue-stable"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="P2" name="diff-finds-widening"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="P1" name="guard-withholds-widening"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="A1" name="audit-attempts"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
    <testcase classname="A2" name="audit-secrets"><skipped message="b was not let in: the server answered 401: it wants a credential, or refuses this one"/></testcase>
  </testsuite>
</testsuites>