<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="skillrec verify">
{%- for skill in skills %}
  <testsuite name="{{ skill.name }}" file="{{ skill.path }}" tests="{{ skill.tests | length }}"
    {%- for key, outcome in [["failures", "failure"], ["errors", "error"], ["skipped", "skipped"]] %} {{ key }}="
    {{- skill.tests | selectattr("outcome", "eq", outcome) | list | length }}"{% endfor %}>
    <properties><property name="verdict" value="{{ skill.verdict }}"/></properties>
    {%- for test in skill.tests %}
    <testcase classname="{{ skill.name }}" name="{{ test.name }}" time="{{ test.seconds }}">
      {%- if test.outcome %}<{{ test.outcome }} message="{{ test.message }}">{{ test.detail }}</{{ test.outcome }}>{% endif -%}
    </testcase>
    {%- endfor %}
  </testsuite>
{%- endfor %}
</testsuites>
