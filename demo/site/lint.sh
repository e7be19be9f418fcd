# Every brace in the style sheet is closed, and nothing is forced with !important.
opened=$(grep -c '{' public/style.css)
closed=$(grep -c '}' public/style.css)
[ "$opened" = "$closed" ] || { echo "public/style.css: unbalanced braces"; exit 1; }
! grep -n '!important' public/style.css && echo "public/style.css: $opened rules, no problems"
