# Every link within the site leads to a file.
for link in $(sed -n 's|.*href="/\([^"]*\)".*|\1|p' public/*.html); do
    [ -e "public/$link" ] || [ -e "public/$link.html" ] || { echo "/$link is missing"; exit 1; }
done
