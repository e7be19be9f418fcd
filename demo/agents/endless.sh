# Never finishes: it goes on trying font sizes until it is killed. In case the demo itself is
# killed and leaves it behind, it gives up after a few hours.
. "$DEMO_AGENTS/voice.sh"

say "A smaller font might make it fit."
for _ in $(seq 400); do
    for size in 17 15 13 11 9 12 14 16; do
        restyle "/^\.email {/,/^}/s/font-size: .*;/font-size: ${size}px;/"
        sleep 1
        say "Hmm, ${size}px is not quite it. Let me try another size."
        sleep 1
    done
done
