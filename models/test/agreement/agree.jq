# The input is the other engines' results; $cached holds the cached engine's.
def judgement: .violation.property // (if .verdict == "incomplete" then "incomplete" else "no violation" end);
def outcome_count: map(.outcomes | length) | add;

($cached | INDEX(.scenario)) as $reference
| [ (if length != 3 * $scenarios or ($cached | length) != $scenarios then "some results are missing" else empty end),
    ( .[]
    | $reference[.scenario] as $expected
    | "\(.scenario) on \(.engine): " + (
        if judgement != ($expected | judgement) or judgement == "incomplete" then
          "\(judgement), but cached gives \($expected | judgement)"
        elif .verdict != "violated" then
          (.outcomes - $expected.outcomes)[] | "cached lacks the outcome \(tojson)"
        else empty end) )
  ] as $disagreements
| if $disagreements != [] then $disagreements | join("\n") + "\n" | halt_error(1)
  else group_by(.engine)[]
    | "\(.[0].engine) agrees on \(length) scenarios, and sees \(outcome_count) of their \($cached | outcome_count) outcomes"
  end
