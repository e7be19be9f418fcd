# An address has no spaces, so it wraps only if it may break anywhere.
rule=$(sed -n '/^\.email {/,/^}/p' public/style.css)
case $rule in
    *nowrap*) echo ".email is kept on one line"; exit 1 ;;
    *"overflow-wrap: anywhere"*) ;;
    *) echo ".email has nowhere to break"; exit 1 ;;
esac
