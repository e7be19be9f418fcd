# Half right at first. It mends the rest once it is shown the failing test.
. "$DEMO_AGENTS/voice.sh"

if grep -q '^not ok' "$PHOTOFINISH_PROMPT_FILE"; then
    say "The test still fails:"
    grep '^not ok' "$PHOTOFINISH_PROMPT_FILE" | quote
    say "The address has no space to break at."
    restyle '/^\.email {/,/^}/s/white-space: .*;/overflow-wrap: anywhere;/'
    say "Now it may break wherever it must."
else
    tool Read public/style.css
    sed -n '/^\.email {/,/^}/p' public/style.css | quote
    say "The address is kept on one line."
    restyle '/^\.email {/,/^}/s/white-space: nowrap;/white-space: normal;/'
    say "Done. That should let it wrap."
fi
