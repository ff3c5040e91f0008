#compdef flk
# Completion for flk. In ~/.zshrc, after compinit: eval "$(flk completion zsh)"
_flk() {
  local line
  local -a found
  for line in ${(f)"$(flk complete -- "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"}; do
    case $line in
      :files) compset -P '--*='; _files; return ;;
      :folders) compset -P '--*='; _files -/; return ;;
      *) found+=("${${${line%%$'\t'*}//\\/\\\\}//:/\\:}:${line#*$'\t'}") ;;
    esac
  done
  _describe flk found
}
if [[ $funcstack[1] == _flk ]]; then _flk "$@"; else compdef _flk flk; fi
