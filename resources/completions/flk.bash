# Completion for flk. In ~/.bashrc: eval "$(flk completion bash)"
_flk() {
  local line
  COMPREPLY=()
  while IFS= read -r line; do
    # macOS ships bash 3.2, which has no compopt.
    case $line in
      :files) compopt -o default 2>/dev/null ;;
      :folders) compopt -o dirnames 2>/dev/null ;;
      *) COMPREPLY+=("$line") ;;
    esac
  done < <(flk complete -- "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -F _flk flk
