# Holds another engine's results against the cached engine's: the same property violated, or none,
# and no outcome beyond those of a search that was complete.
# The input is the $count results of the engine called $name; $cached holds the cached engine's.
def judgement:
  .violation.property // (if .verdict | IN("verified", "bounded") then "no violation"
                          else .verdict // "no result" end);
def outcome_count: map(select(.verdict != "violated").outcomes | length) | add // 0;

($cached | INDEX(.scenario)) as $reference
| [ (select(length != $count) | "\($name): \(length) results in place of \($count)"),
    ( .[]
    | $reference[.scenario] as $expected
    | "\($name), \(.scenario): " + (
        if judgement != ($expected | judgement) or judgement == "incomplete" then
          "\(judgement), and cached gives \($expected | judgement)"
        elif $expected.verdict == "verified" then
          ((.outcomes - $expected.outcomes)[] | "cached lacks the outcome \(tojson)"),
          ( select(.verdict == "verified") | ($expected.outcomes - .outcomes)[]
          | "only cached has the outcome \(tojson)" )
        else empty end) )
  ] as $disagreements
| if $disagreements != [] then $disagreements | join("\n") + "\n" | halt_error(1)
  else "\($name) agrees with cached on \(length) scenarios, and saw \(outcome_count) of their "
       + "\(map($reference[.scenario]) | outcome_count) outcomes"
  end
