#compdef zond
# Completion of zond for zsh.
local zond=${${words[1]:c}:A} offers
offers=$(${zond:h}/../lib/zond/complete $zond "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")
if (($? == 3)); then
  _files
else
  compadd -S '' -- ${(M)${(f)offers}:#*:}
  compadd -- ${${(f)offers}:#*:}
fi
