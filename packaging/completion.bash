# shellcheck shell=bash
# Completion of zond for bash.
_zond() {
  local zond words partial offers
  zond=$(readlink -f "$(command -v "$1")") || return
  # bash splits words at colons, which probes are full of, so the line is split again here.
  read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} != ' ' ]] || words+=('')
  partial=${words[-1]#[\'\"]}
  offers=$("${zond%/*}/../lib/zond/complete" "$zond" "${words[@]:1:${#words[@]}-2}" "$partial")
  if (($? == 3)); then
    compopt -o default 2>/dev/null
    return 0
  fi
  [[ -n $offers ]] || return 0
  mapfile -t COMPREPLY <<<"$offers"
  [[ ${COMPREPLY[0]} != *: ]] || compopt -o nospace 2>/dev/null
  # Readline replaces only what follows the last colon, unless the word is quoted.
  if [[ $partial == "${words[-1]}" && $partial == *:* && $COMP_WORDBREAKS == *:* ]]; then
    COMPREPLY=("${COMPREPLY[@]#"${partial%:*}:"}")
  fi
}
complete -F _zond zond
