# How the stand-in agents talk and edit. They pause so that there is something to watch.

printf '\033[2mA scripted stand-in. No model is called.\033[0m\n\n'

say() {
    printf '\033[36m●\033[0m'
    for word in $1; do
        printf ' %s' "$word"
        sleep 0.04
    done
    printf '\n\n'
}

tool() {
    printf '\033[32m●\033[0m \033[1m%s\033[0m %s\n' "$1" "$2"
    sleep 0.4
}

quote() {
    sed 's/^/  │ /'
    echo
    sleep 0.3
}

# Applies a sed program to the style sheet.
restyle() {
    tool Edit public/style.css
    styles=$(sed "$1" public/style.css) && printf '%s\n' "$styles" >public/style.css
    echo
}
