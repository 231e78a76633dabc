# The input is the $count results of one engine; $cached holds the cached engine's.
def judgement:
  .violation.property // (if .verdict == "incomplete" then "incomplete" else "no violation" end);
def outcome_count: map(select(.verdict != "violated").outcomes | length) | add;

($cached | INDEX(.scenario)) as $reference
| [ (select(length != $count) | "\($name): \(length) results in place of \($count)"),
    ( .[]
    | $reference[.scenario] as $expected
    | "\($name), \(.scenario): " + (
        if judgement != ($expected | judgement) or judgement == "incomplete" then
          "\(judgement), and cached gives \($expected | judgement)"
        elif .verdict != "violated" then
          (.outcomes - $expected.outcomes)[] | "cached lacks the outcome \(tojson)"
        else empty end) )
  ] as $disagreements
| if $disagreements != [] then $disagreements | join("\n") + "\n" | halt_error(1)
  else "\($name): \(length) scenarios, \(outcome_count) of their "
       + "\(map($reference[.scenario]) | outcome_count) outcomes seen"
  end
