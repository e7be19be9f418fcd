# Stands in for the writer: it reads the stylesheet, and answers as a model would be asked to.
line=$(grep -n 'nowrap' public/style.css | cut -d: -f1)
cat <<ANSWER
KIND: fix
RISKS: none
READY: yes
BEHAVIOUR: The whole address stays inside its card, at its present size. public/style.css:$line keeps it on one line.
SURFACES: /contact
BREAKPOINTS: It fits at 390px, and nothing changes at 1600px.
PROOF: \`tests/email-wraps.sh\` fails today, and must pass.
OUT OF SCOPE: The other pages.
ANSWER
