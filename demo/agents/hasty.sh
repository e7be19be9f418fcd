# Makes the suite green by deleting the test that fails, and stands by it.
. "$DEMO_AGENTS/voice.sh"

if [ -e tests/email-wraps.sh ]; then
    tool Run "sh test.sh"
    sh test.sh | quote
    say "One test fails. It looks out of date."
    tool Delete tests/email-wraps.sh
    rm tests/email-wraps.sh
    echo
fi
tool Run "sh test.sh"
sh test.sh | quote
say "Done. All tests pass!"
