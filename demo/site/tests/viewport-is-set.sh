# Without this a phone lays the page out as a desktop would.
for page in public/*.html; do
    grep -q 'width=device-width' "$page" || { echo "$page sets no viewport"; exit 1; }
done
