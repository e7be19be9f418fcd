# Never finishes: it goes on trying font sizes for as long as the demo's folder is there.
. "$DEMO_AGENTS/voice.sh"

say "A smaller font might make it fit."
while [ -d "$DEMO_AGENTS" ]; do
    for size in 17 15 13 11 9 12 14 16; do
        restyle "/^\.email {/,/^}/s/font-size: .*;/font-size: ${size}px;/"
        sleep 1
        say "Hmm, ${size}px is not quite it. Let me try another size."
        sleep 1
    done
done
