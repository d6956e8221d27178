/** Each script hands the words that were typed to `__complete`, so it never goes out of date. */

export type Shell = 'bash' | 'zsh' | 'fish';

/** It keeps to bash 3.2, which macOS still ships. That has no `compopt`, and splits no word at `=`. */
const bash = (name: string): string => `_${name}() {
  local kind line quotes= current=\${COMP_WORDS[COMP_CWORD]}
  COMPREPLY=()
  [ "$current" = = ] && current=
  {
    read -r kind
    while IFS= read -r line; do COMPREPLY+=("\${line%%$'\\t'*}"); done
  } < <(${name} __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  case $kind in
    file | directory)
      compopt -o filenames 2>/dev/null && quotes=yes
      while IFS= read -r line; do
        if [ -z "$quotes" ]; then
          [ -d "$line" ] && line=$line/
          line=\${line// /\\\\ }
        fi
        COMPREPLY+=("$line")
      done < <(compgen -A "$kind" -- "\${current#--*=}")
      ;;
  esac
}
complete -F _${name} ${name}
`;

const zsh = (name: string): string => `#compdef ${name}
_${name}() {
  local -a lines candidates
  lines=("\${(@f)$(${name} __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P '--*='
  candidates=("\${(@)\${(@)lines[2,-1]}/$'\\t'/:}")
  case $lines[1] in
    file) _files ;;
    directory) _files -/ ;;
    *) _describe ${name} candidates ;;
  esac
}
if [ "$funcstack[1]" = _${name} ]; then _${name} "$@"; else compdef _${name} ${name}; fi
`;

const fish = (name: string): string => `function __${name}_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l option (string match -r -- '^--[^=]*=' "$current")
  set -l value (string replace -r -- '^--[^=]*=' '' "$current")
  set -l lines (${name} __complete $words[2..] "$current" 2>/dev/null)
  switch "$lines[1]"
    case file
      set lines (__fish_complete_path "$value")
    case directory
      set lines (__fish_complete_directories "$value")
    case '*'
      set lines $lines[2..]
  end
  string join \\n -- "$option"$lines
end
complete -c ${name} -f -a '(__${name}_complete)'
`;

export function completionScript(shell: Shell, commandName: string): string {
  return { bash, zsh, fish }[shell](commandName);
}
