# Runs each script in tests/, and reports in TAP.
count=0 failed=0
for test in tests/*.sh; do
    count=$((count + 1))
    name=$(basename "$test" .sh)
    if said=$(sh "$test" 2>&1); then
        echo "ok $count - $name"
    else
        echo "not ok $count - $name"
        echo "$said" | sed 's/^/# /'
        failed=1
    fi
done
echo "1..$count"
exit $failed
