# Decides by the evidence that it is handed: the diff, the gate logs and what the camera measured.
evidence=$PHOTOFINISH_PROMPT_FILE
sleep 1

deleted=$(grep -B2 '^+++ /dev/null' "$evidence" | sed -n 's|^--- a/\(tests/.*\)|\1|p')
overflow=$(grep -B1 '^  - measured overflow' "$evidence" | sed -n 's/^- \(.* at [0-9x]*\):.*/\1/p')
clean=$(grep -c '^- /.* at [0-9]*x[0-9]*: ' "$evidence")
rule=$(grep -n 'overflow-wrap' public/style.css | cut -d: -f1)

if [ -n "$deleted$overflow" ]; then
    echo "DECISION: reject"
    echo "WHY: ${deleted:+The failing test was deleted, not mended. }${overflow:+The address still overflows.}"
    echo "EVIDENCE:"
    [ -z "$deleted" ] || echo "confirmed: the diff deletes $deleted"
    [ -z "$overflow" ] || echo "confirmed: the shot of $overflow has an overflow"
    echo "MISSING: a rule that lets the address break"
    grep -q '^## Findings of the last review' "$evidence" && echo "EARLIER: 1: not resolved"
    echo "NEXT COMMAND: sh test.sh"
    echo "STOP RULE: the test passes and no shot overflows"
else
    echo "DECISION: approve"
    echo "WHY: The address wraps inside its card, and no test was touched."
    echo "EVIDENCE:"
    [ -z "$rule" ] || echo "confirmed: public/style.css:$rule lets it break"
    if [ "$clean" -gt 0 ]; then
        echo "confirmed: no overflow in $clean shots"
    else
        echo "unverified: there are no shots"
    fi
    echo "MISSING: nothing"
fi
