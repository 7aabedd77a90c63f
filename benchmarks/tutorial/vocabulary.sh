#!/bin/sh
# After run.sh, in its folder: tied triphones of 8 Gaussians and a bigram network for a larger vocabulary.
# Its argument is a folder with a lexicon and words.mlf, which gets the results.
set -eu
to=$1
export LC_ALL=C
sort -o "$to/lexicon" "$to/lexicon" lexicon
cut -d ' ' -f 1 "$to/lexicon" | uniq | grep -vx silence > "$to/wlist"
HDMan -i -b sp -n "$to/needed" -g tri.ded "$to/dict" "$to/lexicon"
sort -u "$to/needed" fulllist > "$to/fulllist"
printf 'LT trees\nAU %s/fulllist\nCO %s/list\nMU 8 {*.state[2-4].mix}\n' "$to" "$to" > "$to/edit.hed"
HHEd -H hmm15/macros -H hmm15/hmmdefs -w "$to/models" "$to/edit.hed" tiedlist
for _ in 1 2 3; do HERest -C config -I wintri.mlf -t 250 150 1000 -S train.scp -H "$to/models" -M "$to" "$to/list"; done
HLStats -o -b "$to/bigram" -s sent-start sent-end "$to/wlist" "$to/words.mlf"
HBuild -n "$to/bigram" -s sent-start sent-end "$to/wlist" "$to/net"
