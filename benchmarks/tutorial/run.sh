#!/bin/sh
# The steps of the HTK Book's tutorial on GRID, with whichever tools are on the PATH.
# Run it in an empty folder. Its argument is a folder with wav/s1_NAME.wav, words.mlf, train.txt and test.txt.
set -eu
here=$(dirname "$0") data=$1
export LC_ALL=C
for n in $(seq 0 16); do mkdir "hmm$n"; done
mkdir mfc classes xforms

models() { echo "-H hmm$1/macros -H hmm$1/hmmdefs"; }
# Labels, model list, and the numbers of the folders to make.
train() {
    labels=$1 list=$2
    shift 2
    for n; do
        HERest -T 1 -C config -I "$labels" -t 250.0 150.0 1000.0 -s "hmm$n/stats" -S train.scp \
            $(models $((n - 1))) -M "hmm$n" "$list" > "hmm$n/log"
    done
}
# The name of the result, the number of the models, and further flags.
recognise() {
    name=$1 n=$2
    shift 2
    HVite -C config $(models "$n") -S test.scp -l '*' -i "$name.mlf" -w wdnet -p 0.0 -s 5.0 "$@" dict tiedlist
    HResults -I "$data/words.mlf" tiedlist "$name.mlf" > "$name.txt"
}

# Grammar, dictionary and labels.
HParse "$here/grammar" wdnet
cp "$here/lexicon" lexicon
cut -d ' ' -f 1 lexicon | uniq > wlist
printf 'AS sp\nRS cmu\nMP sil sil sp\n' > global.ded
HDMan -m -i -w wlist -n monophones1 -l dlog dict lexicon
grep -vx sp monophones1 > monophones0
HSGen -l -n 200 wdnet dict > prompts
printf 'EX\nIS sil sil\nDE sp\n' > mkphones0.led
HLEd -l '*' -d dict -i phones0.mlf mkphones0.led "$data/words.mlf"

# Features.
printf '%s\n' 'TARGETRATE = 100000.0' 'WINDOWSIZE = 250000.0' 'USEHAMMING = T' 'PREEMCOEF = 0.97' 'NUMCHANS = 26' \
    'CEPLIFTER = 22' 'NUMCEPS = 12' 'ENORMALISE = F' 'SAVECOMPRESSED = T' 'SAVEWITHCRC = T' > config
{ cat config; printf 'SOURCEFORMAT = WAV\nTARGETKIND = MFCC_0\n'; } > config.wav
echo 'TARGETKIND = MFCC_0_D_A' >> config
cat "$data/train.txt" "$data/test.txt" | sed "s|.*|$data/wav/&.wav mfc/&.mfc|" > code.scp
for side in train test; do sed 's|.*|mfc/&.mfc|' "$data/$side.txt" > "$side.scp"; done
HCopy -C config.wav -S code.scp

# Monophones from a flat start.
row() { for _ in $(seq 39); do printf ' %s' "$1"; done; echo; }
{
    echo '~o <VecSize> 39 <MFCC_0_D_A> ~h "proto" <BeginHMM> <NumStates> 5'
    for state in 2 3 4; do echo "<State> $state <Mean> 39 $(row 0) <Variance> 39 $(row 1)"; done
    echo '<TransP> 5  0 1 0 0 0  0 .6 .4 0 0  0 0 .6 .4 0  0 0 0 .7 .3  0 0 0 0 0 <EndHMM>'
} > proto
HCompV -C config -f 0.01 -m -S train.scp -M hmm0 proto
{ head -n 3 hmm0/proto; cat hmm0/vFloors; } > hmm0/macros
while read -r phone; do echo "~h \"$phone\""; tail -n +5 hmm0/proto; done < monophones0 > hmm0/hmmdefs
train phones0.mlf monophones0 1 2 3

# A short pause that shares the middle of the silence; then each word's best pronunciation.
cp hmm3/macros hmm3/hmmdefs hmm4
{
    echo '~h "sp" <BEGINHMM> <NUMSTATES> 3 <STATE> 2'
    sed -n '/~h "sil"/,/ENDHMM/p' hmm3/hmmdefs | sed -n '/<STATE> 3/,/GCONST/p' | tail -n +2
    echo '<TRANSP> 3  0 1 0  0 .9 .1  0 0 0 <ENDHMM>'
} >> hmm4/hmmdefs
printf '%s\n' 'AT 2 4 0.2 {sil.transP}' 'AT 4 2 0.2 {sil.transP}' 'AT 1 3 0.3 {sp.transP}' \
    'TI silst {sil.state[3],sp.state[2]}' > sil.hed
HHEd $(models 4) -M hmm5 sil.hed monophones1
printf 'EX\nIS sil sil\n' > mkphones1.led
HLEd -l '*' -d dict -i phones1.mlf mkphones1.led "$data/words.mlf"
train phones1.mlf monophones1 6 7
align() {
    HVite -l '*' -o SWT -b silence -C config -a $(models "$1") -i "$2" -m -t 250.0 -y lab \
        -I "$data/words.mlf" -S "$3" dict "$4"
}
align 7 aligned.mlf train.scp monophones1
train aligned.mlf monophones1 8 9

# Triphones, and their states tied by trees.
printf 'WB sp\nWB sil\nTC\n' > mktri.led
HLEd -n triphones1 -l '*' -i wintri.mlf mktri.led aligned.mlf
grep -vx sil monophones0 > phones
{ echo 'CL triphones1'; sed 's/.*/TI T_& {(&,*-&+*,&+*,*-&).transP}/' phones; } > mktri.hed
HHEd -B $(models 9) -M hmm10 mktri.hed monophones1
train wintri.mlf triphones1 11 12
printf 'AS sp\nMP sil sil sp\nTC\n' > tri.ded
HDMan -b sp -n needed -g tri.ded -l flog dict-tri lexicon
sort -u needed triphones1 phones > fulllist
question() {
    name=$1
    shift
    echo "QS \"L_$name\" {$(printf '%s-*,' "$@" | sed 's/,$//')}"
    echo "QS \"R_$name\" {$(printf '*+%s,' "$@" | sed 's/,$//')}"
}
{
    echo 'RO 100.0 hmm12/stats'
    question stop p b t d k g
    question nasal m n
    question fricative f v s z th dh ch jh
    question glide w y l r
    question front iy ih eh ey ae
    question back uw ow ao aa ah aw ay
    while read -r phone; do question "$phone" "$phone"; done < phones
    for state in 2 3 4; do sed "s/.*/TB 350.0 &_s$state {(\"&\",*-&,*-&+*,&+*).state[$state]}/" phones; done
    printf 'AU fulllist\nCO tiedlist\nST trees\n'
} > tree.hed
HHEd -B $(models 12) -M hmm13 tree.hed triphones1 > tree.log
train wintri.mlf tiedlist 14 15
recognise tied 15

# Adaptation: one transform of the means, then those of a regression tree on top of it; and CMLLR.
head -n 40 test.scp > adapt.scp
align 15 adapt.mlf adapt.scp tiedlist
printf 'LS hmm15/stats\nRC 32 rtree\n' > regtree.hed
HHEd -B $(models 15) -M classes regtree.hed tiedlist
echo '~b "global" <MMFIDMASK> * <PARAMETERS> MIXBASE <NUMCLASSES> 1 <CLASS> 1 {*.state[2-4].mix[1-12]}' > classes/global
settings() { printf 'HADAPT:%s\n' USEBIAS=TRUE KEEPXFORMDISTINCT=TRUE "$@"; }
settings TRANSKIND=MLLRMEAN BASECLASS=global ADAPTKIND=BASE > config.global
settings TRANSKIND=MLLRMEAN REGTREE=rtree.tree ADAPTKIND=TREE SPLITTHRESH=1000.0 > config.rc
settings TRANSKIND=CMLLR REGTREE=rtree.tree ADAPTKIND=TREE SPLITTHRESH=1000.0 > config.cmllr
mask='*/%%_*.mfc'
adapt() { HERest -C config "$@" -S adapt.scp -I adapt.mlf $(models 15) -u a -J classes -h "$mask" tiedlist; }
adapt -C config.global -K xforms mllr1
adapt -C config.rc -a -J xforms mllr1 -K xforms mllr2
recognise adapted 15 -J xforms mllr2 -J classes -h "$mask" -k
adapt -C config.cmllr -K xforms cmllr1
HERest -T 1 -C config -S train.scp -I wintri.mlf -t 250.0 150.0 1000.0 -J xforms cmllr1 -J classes -h "$mask" \
    -E xforms cmllr1 -a $(models 15) -M hmm16 tiedlist > hmm16/log
